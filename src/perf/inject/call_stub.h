/*
 * The stub: a few instructions through which a thread of the program calls
 * functions for us. It holds its own way back, so it needs no debugger:
 *
 *     save the vector registers; block signals; map a scratch stack
 *     repeat
 *         make the system call MARKER_SYSCALL      (the stub has "paused")
 *         take the frame's function; if there is none, leave the loop
 *         call it on the scratch stack, and store its result in the frame
 *     unmap the stack; close the frame's descriptor
 *     restore the vector registers and the signal mask
 *     make the system call MARKER_SYSCALL          (the stub has "left")
 *     restore the other registers from the frame, and jump back
 *
 * The debugger catches that system call, and puts the next function into the
 * frame while the thread is stopped. If it has died, the frame stays empty.
 */
#pragma once

#include "arch/arch.h"

enum {
	STUB_SCRATCH_SIZE = 1 << 19,
	/* A function may read above its frame, as `syscall` does. */
	STUB_STACK_TOP = STUB_SCRATCH_SIZE - 4096,
	STUB_SIZE_MAX = 1024,
	STUB_RED_ZONE = 128,
	STUB_FRAME_ALIGN = 16,
	STUB_ARGUMENTS = 4,
};

/* It lies on the thread's own stack. The stub knows these offsets. */
struct stub_frame {
	uint64_t function; /* the stub clears it as it begins the call */
	uint64_t arguments[STUB_ARGUMENTS];
	uint64_t result_at; /* the offset of one of the next two */
	uint64_t result;
	uint64_t descriptor; /* to be closed at the end, or -1 */
	uint64_t scratch;    /* mmap's result, which may be a negated errno */
	uint64_t signals_to_block, usual_mask;
	uint64_t unused;
	uint8_t vector_registers[544];
	uint64_t way_back[36];
};

_Static_assert(sizeof(struct stub_frame) % STUB_FRAME_ALIGN == 0 &&
		       offsetof(struct stub_frame, vector_registers) %
				       STUB_FRAME_ALIGN ==
			       0,
	       "the vector registers need that");

struct stub {
	const struct arch *arch; /* the host's own; NULL if it has no stub */
	uint32_t audit_arch;	 /* its number in a seccomp filter */
	const uint8_t *code, *paused, *left, *end;

	/* The system calls in which a scheduler waits for events. */
	const long *waits;
	size_t wait_count;
};

extern const struct stub machine_stub;

struct machine_state {
	uint64_t words[36];
};

struct machine_place {
	uint64_t pc, sp;
	bool entering; /* a system call, which has yet to run */
	bool waited;   /* it is on its way out of one of the stub's WAITS */
};

/* Whether RESULT is the kernel's own sign that a call is to be made again. */
static inline bool machine_is_restart(uint64_t result)
{
	enum {
		ERESTART_FIRST = 512,
		ERESTART_LAST = 516,
	};

	return -result >= ERESTART_FIRST && -result <= ERESTART_LAST;
}

/* Each of these takes a thread that is stopped, and leaves errno set. */
bool machine_where(int tid, struct machine_place *out);

/*
 * Note how a thread that has waited is to go on: in STATE, in FRAME, and in
 * CODE, a copy of the stub that is to lie at ADDRESS. A wait that was cut short
 * may then fail with EINTR.
 */
bool machine_save(int tid, struct machine_state *state,
		  struct stub_frame *frame, uint8_t *code, uint64_t address);
bool machine_restore(int tid, const struct machine_state *state);

/* Send it to PC in the stub, with its frame at FRAME, in one step. */
bool machine_enter(int tid, uint64_t pc, uint64_t frame);
