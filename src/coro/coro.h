/* One coroutine: an _st_thread_t, and what we work out about it. */
#pragma once

#include "coro/runtime.h"
#include "coro/st/constants.h"
#include "unwind/stacks.h"

/* State Threads' own numbers. */
enum coro_state {
	CORO_RUNNING,
	CORO_RUNNABLE,
	CORO_IO_WAIT,
	CORO_LOCK_WAIT,
	CORO_COND_WAIT,
	CORO_SLEEPING,
	CORO_ZOMBIE,
	CORO_SUSPENDED,
	CORO_STATE_UNKNOWN,
};

enum coro_flags {
	CORO_FLAG_PRIMORDIAL = 0x01,
	CORO_FLAG_IDLE = 0x02,
	CORO_FLAG_ON_SLEEP_QUEUE = 0x04,
	CORO_FLAGS_ALL = 0x1f,
};

enum coro_kind {
	CORO_USER,
	CORO_MAIN,
	CORO_IDLE,
};

struct coro {
	uint64_t address;
	uint64_t start, arg;
	uint64_t stack_record; /* its _st_stack_t; 0 for a main coroutine */
	uint64_t sp, pc;       /* as saved: stale while it is on the CPU */
	uint64_t due;	       /* on the scheduler's clock, if HAS_TIMEOUT */
	uint64_t later[2];     /* its children in the heap of timeouts */
	uint64_t wait_next;    /* the next link of the queue that it waits in */
	uint64_t term;	       /* the condition that a joiner waits on */
	uint32_t scheduler;    /* an index into the runtime's */
	uint8_t state, kind;
	bool has_timeout;
	bool in_timeout_heap; /* it may be so while it is still on the CPU */
	bool on_cpu;
	bool moved; /* see second_look.h */

	/* From backtrace_take. */
	bool unstarted;
	bool stack_record_bad;
	bool guessed; /* some frame was found without CFI */
	uint8_t trace_end;
	uint32_t stack_size, stack_used; /* 0 if unknown */
	uint64_t trace_culprit;
	struct site *caller; /* where the innermost function returns to */
	const struct stack *stack;

	/* From waits_read; 0 where they do not apply or are unknown. */
	uint64_t wait_head, wait_object, wait_owner;
	uint32_t first_fd, fd_count; /* in the snapshot's fds */
	bool fds_known;
	bool breaks_wait_queue; /* it is the last sound link there */
	uint64_t pollq;		/* its _st_pollq_t, with FDS_KNOWN */
};

/* NULL for CORO_STATE_UNKNOWN. */
const char *coro_state_name(enum coro_state state);
const char *coro_kind_name(enum coro_kind kind);

/* How much of a coroutine's struct we read: up to the end of its context. */
static inline unsigned coro_size_read(const struct runtime *runtime)
{
	const struct arch *arch = runtime->target->arch;

	return runtime->layout.at[THREAD_CONTEXT] +
	       arch->context.count * arch->word_size;
}

/* Read the coroutine at ADDRESS. False if that is unreadable. */
bool coro_read(const struct runtime *runtime, uint64_t address,
	       struct coro *out);

/* Whether ADDRESS has the shape that every _st_thread_t has from birth. */
bool coro_has_shape(const struct runtime *runtime, uint64_t address);

/*
 * The scheduler that last ran the coroutine at ADDRESS, which is junk if that
 * is now in a queue. Taking it off the front of the run queue leaves its link
 * pointing back at the head.
 */
uint64_t coro_last_scheduler(const struct runtime *runtime, uint64_t address);

/* Load the registers that CORO saved when it last yielded. */
bool coro_read_context(const struct runtime *runtime, const struct coro *coro,
		       struct regs *out);

struct coro_stack {
	struct stack_bounds bounds; /* with the guard page; zeroed for main */
	uint64_t size;		    /* as it was asked for, or 0 if unknown */
	bool in_use;		    /* by this coroutine; not after its exit */
};

/*
 * Find CORO's stack. False if its record is damaged; OUT then holds what
 * follows from the coroutine's own address.
 */
bool coro_read_stack(const struct runtime *runtime, const struct coro *coro,
		     struct coro_stack *out);
