/*
 * All that differs between versions of GDB. Each difference is found by asking
 * GDB, since distributions backport commands and rewrite the version string.
 */
#pragma once

#include "base/text.h"

#include <stdint.h>

#define GDB_NEEDED "GDB 9.2 or later, with Python 3.6 or later"

struct gdb_dialect {
	/* Before GDB 9 or Python 3.6. Commands then only read the target. */
	bool is_old;

	/*
	 * Whether GDB may hear of Ctrl-C while it runs a command of ours.
	 * Before GDB 10 it would ask Python without holding Python's lock, and
	 * crash.
	 */
	bool takes_ctrl_c;

	/*
	 * Goes before a command that visits threads. It looks for the selected
	 * frame again, and GDB 13 aborts if the user's limit now hides that.
	 */
	const char *unlimited;

	/* Goes before an expression that may be C++, and must change nothing.
	 */
	const char *looking;

	const char *flush_registers, *flush_memory;

	/*
	 * Lists the .text of every file, and perhaps more. Before GDB 11 its
	 * headings have other forms, which gdb_dialect_heading hides.
	 */
	const char *list_text;
};

/* It is valid once gdb_dialect_learn has succeeded. */
extern const struct gdb_dialect *const gdb_dialect;

/* Only the first call asks GDB. False means interrupted. */
bool gdb_dialect_learn(struct error *err);

void gdb_dialect_note_old_python(void);

bool gdb_dialect_is_logging(void);

/* Have a BREAKPOINT of ours stop unannounced, in any GDB. */
bool gdb_dialect_silence(uint64_t breakpoint, struct error *err);

/*
 * Run a COMMAND that resumes a native process, and add what it prints to OUT.
 * Nothing is announced where that can be avoided.
 */
bool gdb_dialect_resume(const char *command, struct text *out,
			struct error *err);

/* Select a thread of the current inferior, with no announcement. */
bool gdb_dialect_select_thread(int number, struct error *err);

/* Whether GDB itself traces the current inferior, with no stub between. */
bool gdb_dialect_is_native(bool *out, struct error *err);

/*
 * If LINE of that list starts with LABEL, return the path that it names, which
 * may be cut from the REST of the list. Otherwise return NULL.
 */
const char *gdb_dialect_heading(char *line, char **rest, const char *label);
