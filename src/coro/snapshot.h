/* Every coroutine of a target at one moment. A command answers from one. */
#pragma once

#include "coro/address_index.h"

/* What to read beyond the states, and what to leave out. */
enum snapshot_detail {
	SNAPSHOT_STACKS = 1,
	SNAPSHOT_WAITS = 2,
	SNAPSHOT_TRUST_LIST = 4,  /* do not search memory if a list is broken */
	SNAPSHOT_MEMORY_ONLY = 8, /* do not read the system's files */
	SNAPSHOT_ALL_FRAMES = 16, /* system libraries' frames will be shown */
	SNAPSHOT_NO_FRAMES = 32,  /* none will be unwound later either */
};

/* One descriptor that a coroutine waits for. */
struct polled {
	int fd;
	uint16_t events;
};

/* A fault in the library's own data. */
struct damage {
	const char *text;   /* a string constant */
	uint64_t coroutine; /* at which it shows, or 0 */
	uint64_t lost;	    /* a coroutine that may be missing for it, or 0 */
	uint64_t detail;    /* tells it from other damage with the same text */
	bool is_loss;	    /* coroutines may be missing because of it */
};

/*
 * What the snapshots of one target share. It must outlive them. Equal sites and
 * equal stacks are the same pointers in all of them, so they can be compared.
 */
struct snapshot_cache {
	struct site_cache sites;
	struct stack_pool stacks;
	struct map timeout_places;   /* for st/timeout.c, by stack */
	const struct runtime *known; /* from runtime_keep, or NULL */
	/*
	 * If set, a snapshot leaves out the listed coroutines that this
	 * accepts.
	 */
	bool (*skips)(const struct runtime *runtime, uint64_t address);
};

/* An empty cache of sites that can unwind the library's assembly. */
struct site_cache snapshot_site_cache(struct target *target);

/* KNOWN may be NULL, and is ignored unless it was learnt from TARGET. */
void snapshot_cache_init(struct snapshot_cache *cache, struct target *target,
			 const struct runtime *known);
void snapshot_cache_fini(struct snapshot_cache *cache);

struct snapshot {
	struct snapshot_cache *cache;
	struct runtime runtime;
	ARRAY(struct coro) coros; /* by scheduler, then by age or address */
	ARRAY(struct polled) polled;
	ARRAY(struct damage) damage; /* the first few dozen */
	struct address_index index;
	struct trace trace; /* of the last coroutine that was unwound */
	unsigned detail;
	bool has_second_look;

	/* For st/ only. */
	unsigned usual_depth;	/* of recent stacks: how much to read ahead */
	uint64_t poll_checksum; /* see st/waits.c */
};

/* A snapshot with no scheduler and no coroutine. It can unwind threads. */
static inline struct snapshot snapshot_empty(struct snapshot_cache *cache)
{
	return (struct snapshot){ .cache = cache,
				  .runtime.target = cache->sites.target };
}

/* Read CACHE's target. SNAPSHOT needs snapshot_fini after a failure too. */
bool snapshot_init(struct snapshot *snapshot, struct snapshot_cache *cache,
		   unsigned detail, struct error *err);

/* The same, but if memory must be searched, SCAN shares that pass. */
bool snapshot_init_sharing(struct snapshot *snapshot,
			   struct snapshot_cache *cache, unsigned detail,
			   struct scan *scan, struct error *err);
void snapshot_fini(struct snapshot *snapshot);

/* Loop over the coroutines of one scheduler. */
#define snapshot_each_of(coro, snapshot, scheduler)                            \
	for (struct coro *coro =                                               \
		     (scheduler)->count                                        \
			     ? &(snapshot)->coros.items[(scheduler)->first]    \
			     : NULL,                                           \
			 *end_ = coro ? coro + (scheduler)->count : NULL;      \
	     coro != end_; coro++)

#define snapshot_each_polled(each, snapshot, coro)                             \
	for (const struct polled *each =                                       \
		     (coro)->fd_count                                          \
			     ? &(snapshot)->polled.items[(coro)->first_fd]     \
			     : NULL;                                           \
	     each && each < &(snapshot)->polled.items[(coro)->first_fd +       \
						      (coro)->fd_count];       \
	     each++)

/* Microseconds to CORO's timeout, negative if overdue. False if it has none. */
bool snapshot_time_left(const struct snapshot *snapshot,
			const struct coro *coro, int64_t *out);

/* Ids count from 1. */
static inline size_t snapshot_id(const struct snapshot *snapshot,
				 const struct coro *coro)
{
	return coro - snapshot->coros.items + 1;
}

static inline struct scheduler *
snapshot_scheduler(const struct snapshot *snapshot, const struct coro *coro)
{
	return &snapshot->runtime.schedulers.items[coro->scheduler];
}

/* As site_get, in the snapshot's cache. */
static inline struct site *snapshot_site(const struct snapshot *snapshot,
					 uint64_t pc, bool exact)
{
	return site_get(&snapshot->cache->sites, pc, exact);
}

/* Unwind THREAD, whatever stack it is on. False means no memory. */
static inline bool snapshot_unwind_thread(const struct snapshot *snapshot,
					  const struct os_thread *thread,
					  struct trace *out)
{
	return unwind(&snapshot->cache->sites, &thread->regs, true,
		      &(struct stack_bounds){ 0 }, out);
}
