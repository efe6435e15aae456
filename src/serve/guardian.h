/*
 * The process that starts gdbserver, and frees the target when the proxy ends.
 *
 * gdbserver leaves its breakpoints in when its client goes, and the target dies
 * at the next one. So the guardian holds the connection too. However the proxy
 * ends, the guardian stops the target, removes the breakpoints, and detaches.
 */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

enum { BREAKPOINTS_MAX = 1 << 16 };

/*
 * Or a watchpoint. One with no users has been removed. It stays in the log for
 * a while, since a child that gdbserver has yet to report may still have it.
 */
struct stub_breakpoint {
	uint64_t address;
	uint32_t kind;
	uint8_t type;  /* as in a Z packet */
	uint8_t users; /* a bit for each enum breakpoint_user */
};

/* Shared with the guardian. The proxy writes here before it sends a packet. */
struct undo_log {
	int pid; /* 0 before the first stop, and after the target's exit */
	bool may_run;
	bool has_sent_stop; /* a SIGSTOP of ours may be pending */
	size_t count;
	struct stub_breakpoint breakpoints[BREAKPOINTS_MAX];
	struct stub_breakpoint *last_reused;
};

struct guardian {
	int pid;
	int connection; /* to gdbserver */
	int lifeline;	/* the guardian acts when this is closed */
	struct undo_log *log;
};

/* Run gdbserver with ARGUMENTS, and with its messages going to MESSAGES. */
bool guardian_start(struct guardian *guardian, char *const *arguments,
		    int messages, struct error *err);

/* Have the target freed, and wait until it is. */
void guardian_finish(struct guardian *guardian);
