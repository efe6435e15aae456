/*
 * Marker frames: artificial frames before and after those of a switched
 * coroutine. They are symbols of a tiny ELF object that is loaded only in GDB.
 */
#pragma once

#include "inferior/target.h"

enum gdb_marker {
	/* Joins two stacks. GDB allows that only for the name __morestack. */
	MARKER_BRIDGE,
	/* Ends the backtrace with its CFI, which a JIT reader cannot do. */
	MARKER_ENTRY,
	/* Warns that the frames after it are out of date. */
	MARKER_STALE,
	MARKER_COUNT,
};

/* Where a marker's function starts, and a return address inside it. */
uint64_t gdb_marker_start(const struct target *target, enum gdb_marker marker);
uint64_t gdb_marker_pc(const struct target *target, enum gdb_marker marker);

/*
 * Make GDB load the object, unless it has. We never unload it, because
 * `remove-symbol-file` would delete the user's displays.
 */
bool gdb_markers_load(const struct target *target, struct error *err);

/* Whether PATH is that object. */
bool gdb_markers_own(const char *path);
