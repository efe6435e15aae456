/*
 * Everything that differs between versions of GDB. We ask GDB about each
 * feature, since distributions backport commands and rewrite the version.
 */
#pragma once

#include "base/text.h"

#include <stdint.h>

#define GDB_NEEDED "GDB 9.2 or later, with Python 3.6 or later"

struct gdb_dialect {
	/* Before GDB 9 or Python 3.6. Commands then only read the target. */
	bool is_old;

	/*
	 * Whether GDB's SIGINT handler may run during a command of ours. Before
	 * GDB 10 it would call Python without Python's lock, and crash.
	 */
	bool takes_ctrl_c;

	/*
	 * A prefix for commands that visit threads. They look for the selected
	 * frame again, and GDB 13 aborts if `set backtrace limit` hides it.
	 */
	const char *no_frame_limit;

	/* A prefix that parses as C++, and forbids calls and writes. */
	const char *read_only;

	const char *flush_registers, *flush_memory;

	/* A command that lists each file's .text, and maybe other sections. */
	const char *list_text;
};

/* It is valid once gdb_dialect_learn has succeeded. */
extern const struct gdb_dialect *const gdb_dialect;

/* Fill gdb_dialect. Only the first call asks GDB. False means Ctrl-C. */
bool gdb_dialect_learn(struct error *err);

bool gdb_dialect_is_logging(void);

/* Make GDB print nothing when our BREAKPOINT stops the program. */
bool gdb_dialect_silence(uint64_t breakpoint, struct error *err);

/*
 * Run a COMMAND that resumes a native process, and add what it prints to OUT.
 * GDB's notice of the stop is suppressed where possible.
 */
bool gdb_dialect_resume(const char *command, struct text *out,
			struct error *err);

/* Select a thread of the current inferior, without GDB's notice. */
bool gdb_dialect_select_thread(int number, struct error *err);

/* Whether GDB itself traces the current inferior, with no stub between. */
bool gdb_dialect_is_native(bool *out, struct error *err);

/*
 * If LINE of list_text's output is a heading that starts with LABEL, return the
 * path in it, or else NULL. This may take one more line from *REST.
 */
const char *gdb_dialect_heading(char *line, char **rest, const char *label);
