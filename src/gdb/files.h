/*
 * The files that GDB has loaded for the current inferior. By using GDB's list,
 * we follow its sysroot, search paths and separate debug files.
 */
#pragma once

#include "base/array.h"
#include "base/text.h"

struct gdb_file {
	const char *path;
	uint64_t text; /* where its .text is in the target */
	bool is_program;
};

struct gdb_files {
	ARRAY(struct gdb_file) list;
	const char *core; /* NULL if there is none */

	/* The current row of `info inferiors`: `process 123 ...  /path`. */
	const char *inferior;
	struct text listing, inferiors;
};

/* FILES needs gdb_files_fini after a failure too. */
bool gdb_files_init(struct gdb_files *files, struct error *err);
void gdb_files_fini(struct gdb_files *files);
