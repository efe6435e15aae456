/*
 * An unwinder inside GDB, by way of its JIT reader interface, which needs
 * neither Python nor Guile. It gives chosen frames another caller. The
 * target's registers never change, so this works on cores too.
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

	/* They apply only while the target still has these bytes. */
	uint64_t guard_at;
	size_t guard_size;
	uint8_t guard[DETOUR_GUARD_MAX];
};

/* Take GDB's one slot for a JIT reader, unless we have it. */
bool gdb_reader_load(struct error *err);

/* Put DETOURS in force, or none if it is NULL, and flush GDB's frames. */
bool gdb_reader_set(const struct detours *detours, struct error *err);
