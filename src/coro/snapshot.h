/* Every coroutine of a target at one moment. A command answers from one. */
#pragma once

#include "coro/coro.h"

/* What to read beyond the states. */
enum snapshot_detail {
	SNAPSHOT_STACKS = 1,
	SNAPSHOT_WAITS = 2,
	SNAPSHOT_HASTY = 4, /* a broken list is no reason to search memory */
	SNAPSHOT_CHECK = 8, /* read only memory, not the system's files */
	SNAPSHOT_ALL_FRAMES = 16, /* even the system's frames will be named */
};

/* One descriptor of an st_poll. */
struct polled {
	int fd;
	uint16_t events;
};

/* Something of State Threads' own that is not as it must be. */
struct damage {
	const char *text;
	uint64_t coroutine; /* at which it shows, or 0 */
	uint64_t lost;	    /* a coroutine that it may have cost us, or 0 */
	uint64_t detail;    /* tells it from other damage with the same text */
	bool is_loss;	    /* coroutines may be missing for it */
};

struct snapshot {
	struct runtime runtime;
	ARRAY(struct coro) coros; /* by scheduler, then by age or address */
	ARRAY(struct polled) polled;
	ARRAY(struct damage) damage; /* the first few dozen */
	unsigned detail;
	bool has_second_look;
	unsigned usual_depth; /* of recent stacks, read with a struct */
	uint64_t poll_links;  /* see waits.c */
	struct site_cache sites;
	struct stack_pool stacks;
	struct trace trace; /* of the last coroutine that was unwound */
};

/* SNAPSHOT needs snapshot_fini after a failure too. */
bool snapshot_init(struct snapshot *snapshot, struct target *target,
		   unsigned detail, struct error *err);
void snapshot_fini(struct snapshot *snapshot);

/*
 * Append CORO as one of SCHEDULER's. The second also reads the wanted detail.
 */
bool snapshot_append(struct snapshot *snapshot, struct scheduler *scheduler,
		     const struct coro *coro, struct error *err);
bool snapshot_add(struct snapshot *snapshot, struct scheduler *scheduler,
		  const struct coro *coro, struct error *err);

/* Note DAMAGE, whose text is constant. It also needs a caveat. */
void snapshot_note(struct snapshot *snapshot, struct damage damage);

#define snapshot_each_polled(each, snapshot, coro)                             \
	for (const struct polled *each =                                       \
		     (coro)->fd_count                                          \
			     ? &(snapshot)->polled.items[(coro)->first_fd]     \
			     : NULL;                                           \
	     each && each < &(snapshot)->polled.items[(coro)->first_fd +       \
						      (coro)->fd_count];       \
	     each++)

/*
 * Microseconds to CORO's timeout, or past it if negative. False if it has none.
 */
bool snapshot_time_left(const struct snapshot *snapshot,
			const struct coro *coro, int64_t *out);

/* Ids count from 1. */
static inline size_t snapshot_id(const struct snapshot *snapshot,
				 const struct coro *coro)
{
	return coro - snapshot->coros.items + 1;
}

static inline const struct scheduler *
snapshot_scheduler(const struct snapshot *snapshot, const struct coro *coro)
{
	return &snapshot->runtime.schedulers.items[coro->scheduler];
}

/*
 * The coroutine whose struct or stack holds ADDRESS, or NULL. The stacks of
 * main coroutines, whose extent is not recorded, are left out.
 */
struct coro *snapshot_coro_at(struct snapshot *snapshot, uint64_t address);
