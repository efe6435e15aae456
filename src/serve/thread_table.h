/*
 * The threads that the debugger sees. A main coroutine, and an OS thread with
 * no scheduler, have the OS thread's id. Each other coroutine gets an id that
 * is never used again.
 */
#pragma once

#include "commands/coro/filter.h"
#include "serve/live_view.h"

enum {
	THREADS_LISTED = 1000
}; /* GDB's time for a stop grows with its square */

struct served_thread {
	uint64_t id;
	int tid;	  /* of its OS thread */
	uint64_t address; /* of its coroutine, or 0 */
	uint64_t base;	  /* above its frames; 0 on an OS thread's stack */

	/* These tell it from a later coroutine on the same stack. */
	uint64_t start, arg;
	size_t rank; /* among its scheduler's in the last listing, or 0 */
	bool has_ended;

	bool is_listed;
	bool is_pinned; /* the user has worked in it, so no filter drops it */
	bool exit_was_told;
	bool is_kept; /* during a listing */
};

struct thread_table {
	struct live_view *view;
	struct map by_id, by_address; /* the first owns them */
	ARRAY(struct served_thread *) listed;
	uint64_t ids_given;
	uint64_t last_ended; /* the id of the last one that freed its stack */
	struct filter filter;
	size_t limit;
	size_t matching;   /* coroutines that passed the filter */
	bool missed_exits; /* it has run with no breakpoint on them */
};

/* Forget every thread, as after an exec. Ids are still not used again. */
void thread_table_clear(struct thread_table *table);

/* Take the filters and --limit from ARGS. */
bool thread_table_set_filter(struct thread_table *table,
			     const struct args *args, struct error *err);

static inline struct served_thread *
thread_table_find(const struct thread_table *table, uint64_t id)
{
	return map_get(&table->by_id, id);
}

/*
 * The thread of the coroutine at ADDRESS on OS thread TID, or without an
 * ADDRESS that of TID itself. It is added if it is new. NULL means no memory.
 */
struct served_thread *thread_table_get(struct thread_table *table, int tid,
				       uint64_t address);

/* The thread that is running on OS thread TID. */
static inline struct served_thread *
thread_table_running(struct thread_table *table, int tid)
{
	return thread_table_get(table, tid,
				live_view_running(table->view, tid));
}

static inline bool thread_is_parked(struct thread_table *table,
				    const struct served_thread *thread)
{
	return thread->address &&
	       live_view_running(table->view, thread->tid) != thread->address;
}

/* Fill TABLE->listed. This frees the threads that have exited. */
void thread_table_list(struct thread_table *table);
