/*
 * The marker frames around a switched coroutine. They are symbols
 * of a tiny ELF object that only GDB knows of.
 */
#pragma once

#include "inferior/target.h"

enum gdb_marker {
	/* GDB lets only __morestack have its stack below its callee's. */
	MARKER_BRIDGE,
	/* A JIT reader cannot end a backtrace, but this frame's CFI can. */
	MARKER_ENTRY,
	/* It warns that the frames above it are those of a moment ago. */
	MARKER_STALE,
	MARKER_COUNT,
};

/* Where a marker's function starts, and a return address inside it. */
uint64_t gdb_marker_start(const struct target *target, enum gdb_marker marker);
uint64_t gdb_marker_pc(const struct target *target, enum gdb_marker marker);

/*
 * Have GDB load the object, unless it has. It stays, because
 * `remove-symbol-file` would delete the user's displays.
 */
bool gdb_markers_load(const struct target *target, struct error *err);

/* Whether PATH is that object. */
bool gdb_markers_own(const char *path);
