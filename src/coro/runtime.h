/*
 * The coroutine library in a target, and its schedulers. The functions are in
 * st/, which is the only folder that knows State Threads.
 */
#pragma once

#include "coro/functions.h"
#include "coro/st/layout.h"
#include "coro/stack_shape.h"

struct scan;

/* Each OS thread that runs coroutines has one. */
struct scheduler {
	uint64_t address;
	uint64_t current; /* the coroutine that it takes for running, or 0 */
	uint64_t idle;	  /* the coroutine that waits for events */
	uint64_t clock;	  /* its last reading of the time, in microseconds */
	uint64_t clock_at_stop; /* the time of the stop on that clock, or 0 */
	int64_t active; /* its own count of its coroutines, or -1 if unknown */
	const struct os_thread *thread; /* NULL if unknown */
	size_t first, count;		/* its coroutines in the snapshot */
	bool current_is_unmapped;

	/* For st/ only. */
	bool has_main, has_running; /* among the coroutines found so far */
	bool mid_change_known, mid_change;
};

struct runtime {
	struct target *target;
	const struct module *module;	    /* NULL if unknown */
	ARRAY(struct scheduler) schedulers; /* at least one */
	bool absent;  /* runtime_init found no scheduler */
	bool damaged; /* the target, or the library's data in it, is damaged */
	bool thread_local;
	bool searched;	    /* memory was searched for coroutines */
	bool search_is_old; /* that search was for an earlier snapshot */

	/* For st/ only. */
	struct layout layout;
	struct scheduler_variables variables;
	bool memory_missing;	  /* where a scheduler would be */
	struct scan *shared_scan; /* see snapshot_init_sharing */
	ARRAY(uint64_t) shapes;	  /* what the search found, by address */
};

/*
 * Find the library and its schedulers. RUNTIME has its target, perhaps a shared
 * scan, and is otherwise zeroed. KNOWN is NULL, or from runtime_keep. If there
 * is no scheduler, the error says why.
 */
bool runtime_init(struct runtime *runtime, const struct runtime *known,
		  struct error *err);
void runtime_fini(struct runtime *runtime);

/*
 * Move into KNOWN what RUNTIME has learnt, so that a later runtime_init for the
 * same target need not read debug information or search memory again.
 */
void runtime_keep(struct runtime *known, struct runtime *runtime);

/* False if TARGET's symbols show that it has no coroutines. */
bool runtime_may_be_in(const struct target *target);

/* Whether the function with this NAME is the library's. NAME may be NULL. */
bool runtime_owns_function(const char *name);

/* Whether it is one of the library's for mutexes and condition variables. */
bool runtime_is_sync_function(const char *name);

/* Whether it is one of those, or another that only switches coroutines. */
bool runtime_is_scheduling_function(const char *name);

/* Visit the stacks of exited coroutines that the library keeps for reuse. */
bool runtime_each_free_stack(const struct runtime *runtime, range_visit *visit,
			     void *context, struct error *err);

/* Whether ADDRESS looks like the library's handle for an open descriptor. */
bool runtime_read_fd_handle(const struct runtime *runtime, uint64_t address,
			    uint64_t *fd);

/* The sizes and offsets that the collector needs. */
struct shape_layout runtime_shape_layout(const struct runtime *runtime);

/* How the library was built, to be shown to the user. */
struct runtime_build {
	bool has_list; /* it keeps a list of all coroutines */
	bool inferred; /* the offsets are from memory, not from DWARF */
	unsigned coro_size;

	/* By struct, with a coroutine's own members first. */
	struct runtime_member {
		const char *type, *name;
		bool present;
		unsigned offset;
	} members[FIELD_COUNT];
};

struct runtime_build runtime_build(const struct runtime *runtime);

/*
 * The moment of the stop on SCHEDULER's clock, or 0 if that is unknown. It
 * reads its clock only between coroutines, so its last reading may be long ago.
 */
uint64_t scheduler_clock_of_process(const struct runtime *runtime,
				    const struct scheduler *scheduler);

/* What to add to that clock for clock_now's, in microseconds; 0 if unknown. */
static inline int64_t scheduler_clock_offset(const struct runtime *runtime,
					     const struct scheduler *scheduler)
{
	/* Add 1, for a scheduler whose clock is the same as ours. */
	return scheduler->clock_at_stop
		       ? (int64_t)(runtime->target->stopped_at / 1000 -
				   scheduler->clock_at_stop)
				 ?: 1
		       : 0;
}

/* The core file's date on SCHEDULER's clock, or 0. Copying may change it. */
uint64_t scheduler_clock_of_core(const struct runtime *runtime,
				 const struct scheduler *scheduler);

/* The address of SCHEDULER's variable for the running coroutine, or 0. */
uint64_t scheduler_current_at(const struct runtime *runtime,
			      const struct scheduler *scheduler);
