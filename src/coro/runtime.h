/* The copy of State Threads in a target, and its schedulers. */
#pragma once

#include "coro/st/layout.h"

struct scheduler {
	uint64_t address; /* of its _st_vp_t */
	uint64_t current; /* _st_this_thread, or 0 if unknown */
	uint64_t idle;
	uint64_t clock;	  /* in microseconds, as of its last reading */
	uint64_t present; /* the same at the moment of the stop; 0 if unknown */
	int64_t active;	  /* _st_active_count, or -1 if unknown */
	const struct os_thread *thread; /* NULL if unknown */
	size_t first, count;		/* its coroutines in the snapshot */
	bool has_main;
	bool has_running; /* one of them has that state */
	bool current_is_unmapped;
	bool midway_known, midway; /* for midway_is */
};

/*
 * Addresses, or offsets into a thread's block. One that is absent has no name.
 */
struct scheduler_variables {
	struct symbol vp, current, active;
};

struct runtime {
	struct target *target;
	const struct module *module; /* NULL if unknown */
	struct layout layout;
	struct scheduler_variables variables;
	bool absent; /* runtime_init has failed only for there being none */
	bool thread_local;
	bool memory_missing;		    /* where a scheduler would be */
	ARRAY(struct scheduler) schedulers; /* at least one */

	bool searched;
	bool shapes_are_old;	/* they are from an earlier look */
	ARRAY(uint64_t) shapes; /* from search_shapes, in order */
};

/* The error says what the target has in place of a running State Threads. */
bool runtime_init(struct runtime *runtime, struct target *target,
		  struct error *err);
void runtime_fini(struct runtime *runtime);

/*
 * Make KEPT its target's `known`, so that a later runtime_init need not read
 * debug information or search memory again. It takes RUNTIME's shapes.
 */
void runtime_keep(struct runtime *kept, struct runtime *runtime);

/* NULL if none is at ADDRESS. */
struct scheduler *runtime_scheduler_at(struct runtime *runtime,
				       uint64_t address);

/* Read the pointer that is FIELD of the struct at OBJECT. */
static inline bool runtime_read(const struct runtime *runtime, uint64_t object,
				enum field field, uint64_t *out)
{
	return target_read_word(runtime->target,
				object + runtime->layout.at[field], out);
}

/* Whether a function belongs to State Threads, going by its name. */
bool runtime_owns_function(const char *name);
