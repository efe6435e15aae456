#include "perf/pt/flow.h"

void flow_fini(struct flow *flow)
{
	array_fini_owned(&flow->lifetimes);
	array_fini(&flow->slices);
	array_fini(&flow->moves);
	array_fini(&flow->calls);
}

void flow_keep_first(struct flow *flow, uint64_t count)
{
	size_t kept = 0;
	uint64_t seen = 0;
	int tid = 0;

	array_each (slice, &flow->slices) {
		if (slice->tid != tid)
			seen = 0;
		tid = slice->tid;
		if (seen < count)
			flow->slices.items[kept++] = *slice;
		seen += !slice->gap;
	}
	flow->slices.count = kept;
}

void flow_write_coroutine(const struct slice *slice, struct text *out)
{
	if (slice->coroutine)
		text_add_hex(out, slice->coroutine);
	else
		text_add(out, "an unknown coroutine");
	if (slice->lifetime->start)
		text_add_between(out, " ", slice->lifetime->start, "");
}
