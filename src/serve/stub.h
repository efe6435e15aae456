/* gdbserver, as the proxy drives it. It knows only OS threads. */
#pragma once

#include "arch/arch.h"
#include "serve/channel.h"
#include "serve/guardian.h"

/* The protocol has GDB's numbers for signals, and not the system's. */
enum {
	REMOTE_SIGINT = 2,
	REMOTE_SIGILL = 4, /* the first of the faults */
	REMOTE_SIGTRAP = 5,
	REMOTE_SIGSEGV = 11,
	REMOTE_SIGSYS = 12, /* the last of them */
	REMOTE_SIGSTOP = 17,
	REMOTE_SIGNALS = 152,
};

/* The types of a Z packet. The watchpoints follow these. */
enum { BREAKPOINT_SOFTWARE, BREAKPOINT_HARDWARE, BREAKPOINT_TYPES = 5 };

enum breakpoint_user {
	USER_DEBUGGER = 1,
	USER_EXITS = 2,	  /* to see coroutines exit */
	USER_ARRIVAL = 4, /* to wait until a parked coroutine runs */
};

enum stop_reason {
	REASON_SIGNAL, /* or the end of a step */
	REASON_BREAKPOINT,
	REASON_WATCHPOINT,
	REASON_SYSCALL,
	REASON_FORK,
	REASON_VFORK,
	REASON_VFORK_DONE,
	REASON_EXEC,
	REASON_EXIT,
};

struct stop {
	enum stop_reason reason;
	int signal;
	int tid;
	uint64_t child;
	struct regs regs;      /* at least sp and pc */
	struct text details;   /* the reason, as the reply had it */
	struct text expedited; /* the registers, as the reply had them */
};

struct stub {
	struct guardian guardian;
	struct channel channel;
	const struct arch *arch;
	int pid;
	size_t packet_size;
	struct text reply; /* the last one */
	struct stop stop;  /* the last one */
	int selected;	   /* gdbserver's current thread */

	/* QPassSignals packets. GDB sends one before and after each step. */
	struct text pass_wanted, pass_sent;

	/* The last reply to a g packet, until the target changes. */
	int registers_of;
	struct text registers;
};

void stub_fini(struct stub *stub);

/* Each returns the reply, or an error reply if gdbserver has gone. */
const char *stub_forward(struct stub *stub, const struct text *request);
const char *stub_ask(struct stub *stub, const char *format, ...)
	PRINTF_LIKE(2, 3);

bool stub_select(struct stub *stub, int tid);

/* All registers of a thread as digits, or NULL. */
const struct text *stub_registers(struct stub *stub, int tid);

/* Send PASS_WANTED, if it is new. A single step has no use for it. */
void stub_update_signals(struct stub *stub);

/* Send a packet that resumes the target. The stop comes on the channel. */
void stub_resume(struct stub *stub, const struct text *request);

/* Fill STUB->stop from the packet that the channel has just received. */
void stub_read_stop(struct stub *stub);

/* Add or remove the one user in WANTED. The result is a reply. */
const char *stub_set_breakpoint(struct stub *stub,
				struct stub_breakpoint wanted, bool is_set);

/* The same for a software breakpoint. */
bool stub_break_at(struct stub *stub, uint64_t address,
		   enum breakpoint_user user, bool is_set);

/* The users of the breakpoints at ADDRESS. */
unsigned stub_users_at(const struct stub *stub, uint64_t address);

#define stub_each_breakpoint(each, stub)                                       \
	for (struct stub_breakpoint *each = (stub)->guardian.log->breakpoints; \
	     each <                                                            \
	     (stub)->guardian.log->breakpoints + (stub)->guardian.log->count;  \
	     each++)                                                           \
		if (each->users)

/* Take one out of the selected process, or put it back. It stays in the log. */
const char *stub_send_breakpoint(struct stub *stub,
				 const struct stub_breakpoint *breakpoint,
				 bool is_in);
