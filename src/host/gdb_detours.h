/*
 * The frames to which an unwinder inside GDB gives another caller. The target's
 * registers never change, so this works on cores too.
 */
#pragma once

#include "target/target.h"

enum {
	DETOURS_MAX = 3,
	DETOUR_GUARD_MAX = 256,
};

struct detour {
	uint64_t sp, pc;	/* the frame to recognise */
	uint64_t cfa, function; /* its id, which locates its arguments */
	struct regs caller;
};

struct detours {
	const struct arch *arch;
	bool big_endian;
	struct detour list[DETOURS_MAX];
	size_t count;

	/*
	 * They apply only while the target still has these bytes. A function
	 * that the user calls may yield, and so let the coroutine move.
	 */
	uint64_t guard_at;
	size_t guard_size;
	uint8_t guard[DETOUR_GUARD_MAX];
};

/*
 * Those in force. Only gdb_detours_set changes them: GDB asserts that an
 * unwinder which claimed a frame answers alike until the frames are flushed.
 */
extern const struct detours *const gdb_detours;

/* Give GDB an unwinder that can follow detours on ARCH. */
bool gdb_detours_prepare(const struct arch *arch, struct error *err);

/* Put DETOURS in force, or none if it is NULL, and flush GDB's frames. */
bool gdb_detours_set(const struct detours *detours, struct error *err);

/* For the unwinders. BYTES are what the target now has at the guard. */
bool gdb_detours_guard_holds(const uint8_t *bytes);
const struct detour *gdb_detours_find(uint64_t sp, uint64_t pc);

/* The answer of stplugin_unwind. */
const char *gdb_detours_describe(uint64_t sp, uint64_t pc);
