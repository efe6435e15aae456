/* One coroutine, and how to read it. The functions that read are in st/. */
#pragma once

#include "coro/runtime.h"
#include "unwind/stacks.h"

enum {
	CORO_SIZE_MAX =
		LAYOUT_STRUCT_MAX /* of the struct at a coroutine's address */
};

/* These have the same numbers in the target. */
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

enum coro_kind {
	CORO_USER,
	CORO_MAIN, /* it runs on its OS thread's own stack */
	CORO_IDLE,
};

struct coro {
	uint64_t address;
	uint64_t start, arg;
	uint64_t stack_record; /* describes its stack; 0 for a main coroutine */
	uint64_t sp, pc;       /* as saved: stale while it is on the CPU */
	uint64_t due;	       /* on the scheduler's clock, if HAS_TIMEOUT */
	uint64_t timeout_children[2]; /* in the heap of timeouts */
	uint64_t wait_next; /* the next link of the queue that it waits in */
	uint64_t join_cond; /* what its joiner waits on; 0 if not joinable */
	uint32_t scheduler; /* an index into the runtime's schedulers */
	uint8_t state, kind;
	bool has_timeout;
	bool in_timeout_heap; /* unlike HAS_TIMEOUT, even while on the CPU */
	bool on_cpu;
	bool changed; /* see second_look.h */

	/* From backtrace_take. */
	bool unstarted;
	bool stack_record_bad;
	bool guessed; /* some frame was found without CFI */
	uint8_t trace_end;
	uint32_t stack_size, stack_used; /* 0 if unknown */
	uint64_t trace_bad_address;
	struct site *caller; /* where the innermost function returns to */
	const struct stack *stack;

	/* With SNAPSHOT_WAITS; 0 where they do not apply or are unknown. */
	uint64_t timeout_us; /* that it began with; this needs backtrace_take */
	uint64_t wait_head;  /* of the queue that it waits in */
	uint64_t wait_object; /* the mutex or condition variable */
	uint64_t wait_owner;  /* who holds that mutex, or is being joined */
	uint32_t first_fd, fd_count; /* in the snapshot's POLLED */
	bool fds_known;
	bool breaks_wait_queue; /* the queue is broken just after it */
	uint64_t poll_record;	/* on its stack; only with FDS_KNOWN */
};

/* NULL for CORO_STATE_UNKNOWN. */
const char *coro_state_name(enum coro_state state);
const char *coro_kind_name(enum coro_kind kind);

/* Read the coroutine at ADDRESS. False if that is unreadable. */
bool coro_read(const struct runtime *runtime, uint64_t address,
	       struct coro *out);

/* Whether the coroutine at ADDRESS is parked with this stack and this sp. */
bool coro_is_parked_as(const struct runtime *runtime, uint64_t address,
		       uint64_t stack_record, uint64_t sp);

/* Whether ADDRESS looks like a coroutine, which may have exited. */
bool coro_has_shape(const struct runtime *runtime, uint64_t address);

/* How many bytes from a coroutine's address on are its struct and its data. */
unsigned coro_memory_size(const struct runtime *runtime);

/* The name of the program's pointer at OFFSET in those bytes, or NULL. */
const char *coro_pointer_name(const struct runtime *runtime, uint64_t offset);

/* Where CORO saves its registers when it yields. */
uint64_t coro_context_address(const struct runtime *runtime,
			      const struct coro *coro);

/* Load the registers that CORO saved when it last yielded. */
bool coro_read_context(const struct runtime *runtime, const struct coro *coro,
		       struct regs *out);

/* As CORO->start, but with the bit that marks Thumb code. */
bool coro_read_start(const struct runtime *runtime, const struct coro *coro,
		     uint64_t *out);

/* What the start function of a ZOMBIE has returned. */
bool coro_read_result(const struct runtime *runtime, const struct coro *zombie,
		      uint64_t *out);

/* The address just above CORO's outermost frame. CORO is not main. */
uint64_t coro_frames_base(const struct coro *coro);

struct coro_stack {
	struct stack_bounds bounds; /* with the guard zone; zeroed for main */
	uint64_t size;		    /* without the guard zone; 0 if unknown */
	bool in_use;		    /* by this coroutine; not after its exit */
};

/*
 * Find CORO's stack. False if its record is damaged; OUT then holds what
 * follows from the coroutine's own address.
 */
bool coro_read_stack(const struct runtime *runtime, const struct coro *coro,
		     struct coro_stack *out);

/* As target_expect, for what coro_read_stack reads. */
void coro_expect_stack(const struct runtime *runtime, const struct coro *coro);

/* The stack that CORO has if malloc put it just above its damaged record. */
struct coro_stack coro_guess_stack(const struct runtime *runtime,
				   const struct coro *coro);

/*
 * If the process is running again, these two tell whether the snapshot is still
 * right about CORO. Otherwise they return true.
 */
bool coro_still_has_stack(const struct runtime *runtime,
			  const struct coro *coro);
bool coro_still_polls(const struct runtime *runtime, const struct coro *coro,
		      int fd);
