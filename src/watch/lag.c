#include "watch/lag.h"

#include "base/util.h"

void lag_add(struct lag *lag, uint64_t us)
{
	unsigned shift = 0;

	while (us >> shift >= 2UL * LAG_STEPS)
		shift++;
	lag->counts[(uint64_t)shift * LAG_STEPS + (us >> shift)]++;
	lag->total++;
	lag->max_us = MAX(lag->max_us, us);
}

uint64_t lag_percentile(const struct lag *lag, unsigned percent)
{
	uint64_t bucket = 0;

	for (uint64_t seen = lag->counts[0]; seen * 100 < lag->total * percent;)
		seen += lag->counts[++bucket];
	return bucket < LAG_STEPS ? bucket
				  : (LAG_STEPS + bucket % LAG_STEPS)
					    << (bucket / LAG_STEPS - 1);
}
