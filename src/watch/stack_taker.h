/*
 * Taking the stack of a thread in a running process, without changing the
 * outcome of a system call. A stop would make some calls fail with EINTR, and
 * cut a long read or write short. So:
 *
 * - A blocked thread is never stopped. /proc gives its sp and pc.
 * - A running thread is sampled by a perf event, where that is allowed.
 * - Otherwise it is stopped, but only while it has not blocked for some time,
 * is gaining user time, and makes no large reads or writes.
 */
#pragma once

#include "inferior/live/syscall.h"
#include "perf/collector/ring_buffer.h"

enum { STACK_SAMPLE_SIZE = 1 << 15 };

struct stack_sample {
	struct regs regs;
	struct syscall call; /* its number is -1 unless it is blocked in one */
	char path[256];	     /* of that call's file, or empty */
	bool is_blocked;
	size_t size;
	uint8_t bytes[STACK_SAMPLE_SIZE]; /* from sp upward */
};

enum stop_method {
	STOP_NEVER,
	STOP_BY_PTRACE,
	STOP_BY_DEBUGGER, /* set WANTS_STOP, and wait for
			     stack_taker_read_stopped */
};

struct thread_counters {
	uint64_t time, blocks, user_ticks, io_calls, io_bytes;
};

struct stack_taker {
	const struct target *target;
	int tid;
	enum stop_method method;
	bool wants_stop;
	struct ring_buffer samples; /* its page is NULL without perf events */
	struct thread_counters earlier;
};

void stack_taker_init(struct stack_taker *taker, const struct target *target,
		      int tid, enum stop_method method);
void stack_taker_fini(struct stack_taker *taker);

/*
 * The copy ends at TOP, if that is near. False if there is no safe way just
 * now: try again in a few milliseconds.
 */
bool stack_taker_take(struct stack_taker *taker, uint64_t top,
		      struct stack_sample *out);

/* The same for a thread that the calling thread has stopped. */
bool stack_taker_read_stopped(const struct stack_taker *taker, uint64_t top,
			      struct stack_sample *out);

static inline struct target_window
stack_sample_window(const struct target *target,
		    const struct stack_sample *sample)
{
	return (struct target_window){ sample->regs.value[target->arch->sp],
				       sample->size, sample->bytes };
}
