/*
 * The stub: a few instructions through which a thread of the program calls
 * functions for us. Once a thread is in it, it returns to the program by
 * itself:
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
 * The debugger catches that system call, and writes the next function into the
 * frame while the thread is stopped. If the debugger has died, the system call
 * is harmless, the frame has no function, and so the stub leaves the loop.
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

/* This lies on the thread's own stack, below the red zone. */
struct stub_frame {
	uint64_t function; /* the stub clears it as it begins the call */
	uint64_t arguments[STUB_ARGUMENTS];
	uint64_t result_at; /* the offset of one of the next two */
	uint64_t result;
	uint64_t descriptor; /* to be closed at the end, or -1 */
	uint64_t scratch;    /* mmap's result, which may be a negated errno */
	uint64_t signals_to_block, saved_mask;
	uint64_t unused;
	uint8_t vector_registers[544];
	uint64_t saved_regs[36];
};

_Static_assert(sizeof(struct stub_frame) % STUB_FRAME_ALIGN == 0 &&
		       offsetof(struct stub_frame, vector_registers) %
				       STUB_FRAME_ALIGN ==
			       0,
	       "the vector registers need that");

struct stub {
	const struct arch *arch; /* our own CPU; NULL if it has no stub */
	uint32_t audit_arch;	 /* its number in a seccomp filter */
	const uint8_t *code, *paused, *left, *end;

	/* The system calls in which a scheduler waits for events. */
	const long *waits;
	size_t wait_count;
};

extern const struct stub call_stub;

struct ptrace_regs {
	uint64_t words[36];
};

struct thread_position {
	uint64_t pc, sp;
	bool entering; /* it is at the entry of a system call */
	bool waited;   /* it is returning from one of the stub's WAITS */
};

/* Whether RESULT is a kernel-internal code for restarting a system call. */
static inline bool is_restart_code(uint64_t result)
{
	enum {
		ERESTART_FIRST = 512,
		ERESTART_LAST = 516,
	};

	return -result >= ERESTART_FIRST && -result <= ERESTART_LAST;
}

/* Each of these takes a stopped thread, and sets errno if it fails. */
bool stub_read_position(int tid, struct thread_position *out);

/*
 * Save the registers of a thread that is returning from a wait: in STATE for
 * us, and in FRAME for the stub. This may patch CODE, the copy of the stub for
 * ADDRESS. An interrupted wait will fail with EINTR instead of being restarted.
 */
bool stub_save_regs(int tid, struct ptrace_regs *state,
		    struct stub_frame *frame, uint8_t *code, uint64_t address);
bool stub_restore_regs(int tid, const struct ptrace_regs *state);

/* Move the thread to PC in the stub, with its FRAME, in one ptrace call. */
bool stub_enter(int tid, uint64_t pc, uint64_t frame);
