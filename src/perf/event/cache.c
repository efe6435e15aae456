#include "perf/event/cache.h"

#include "base/util.h"

#include <linux/perf_event.h>

enum {
	LOAD = 1 << PERF_COUNT_HW_CACHE_OP_READ,
	STORE = 1 << PERF_COUNT_HW_CACHE_OP_WRITE,
	PREFETCH = 1 << PERF_COUNT_HW_CACHE_OP_PREFETCH,
};

/* An index into either table is the kernel's number for that entry. */
static const struct cache {
	const char *name;
	unsigned operations;
} caches[] = {
	{ "L1-dcache", LOAD | STORE | PREFETCH },
	{ "L1-icache", LOAD | PREFETCH },
	{ "LLC", LOAD | STORE | PREFETCH },
	{ "dTLB", LOAD | STORE | PREFETCH },
	{ "iTLB", LOAD },
	{ "branch", LOAD },
	{ "node", LOAD | STORE | PREFETCH },
};

static const struct operation {
	const char *one, *many;
} operations[] = {
	{ "-load", "-loads" },
	{ "-store", "-stores" },
	{ "-prefetch", "-prefetches" },
};

static bool take(const char **at, const char *word)
{
	size_t length = strlen(word);

	if (strncasecmp(*at, word, length) != 0)
		return false;
	*at += length;
	return true;
}

/* Read the operation at *AT. The default is a load. */
static unsigned take_operation(const char **at)
{
	for (unsigned i = 0; i < COUNT_OF(operations); i++)
		if (take(at, operations[i].many) || take(at, operations[i].one))
			return i;
	return PERF_COUNT_HW_CACHE_OP_READ;
}

bool cache_find(const char *name, uint64_t *config)
{
	for (unsigned cache = 0; cache < COUNT_OF(caches); cache++) {
		if (!take(&name, caches[cache].name))
			continue;

		unsigned operation = take_operation(&name);
		bool misses = take(&name, "-misses") || take(&name, "-miss");

		*config = cache | operation << 8 | misses << 16;
		return !*name && (caches[cache].operations >> operation & 1);
	}
	return false;
}

bool cache_list(struct catalog *catalog, struct error *err)
{
	for (const struct cache *cache = caches;
	     cache < caches + COUNT_OF(caches); cache++)
		for (unsigned i = 0; i < COUNT_OF(operations); i++)
			if ((cache->operations >> i & 1) &&
			    (!catalog_add(catalog, EVENT_CACHE, NULL, err,
					  "%s%s", cache->name,
					  operations[i].many) ||
			     !catalog_add(catalog, EVENT_CACHE, NULL, err,
					  "%s%s-misses", cache->name,
					  operations[i].one)))
				return false;
	return true;
}
