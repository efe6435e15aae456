/*
 * The frames to which an unwinder inside GDB gives another caller. The target's
 * registers never change, so this works on cores too.
 */
#pragma once

#include "commands/frontend.h"

enum {
	DETOUR_CONTEXT_MAX = 256
};

struct detour {
	uint64_t sp, pc;	/* the frame to recognise */
	uint64_t cfa, function; /* its id, which locates its arguments */
	struct regs caller;
};

struct detour_list {
	ARRAY(struct detour) list;
};

struct detours {
	const struct arch *arch; /* NULL while there are none */
	bool big_endian;
	bool by_reader; /* or else by the glue's unwinder */
	bool has_masks; /* GDB knows that the CPU can sign return addresses */
	struct detour_list usual;

	/*
	 * A function that the user calls may yield, and so let the coroutine
	 * move, which shows in its saved context. GDB 13 aborts if the selected
	 * frame has gone after a call, so the old frames then stay, behind a
	 * marker that calls them stale.
	 */
	struct detour_list stale;
	uint64_t context_at;
	size_t context_size;
	uint8_t context[DETOUR_CONTEXT_MAX];
};

/*
 * Those in force. They change only along with a flush of GDB's frames, because
 * GDB asserts that an unwinder which claimed a frame goes on claiming it.
 */
extern const struct detours *const gdb_detours;

/* Give GDB an unwinder that can follow detours on ARCH. */
bool gdb_detours_prepare(const struct arch *arch, struct error *err);

bool gdb_detours_set(struct target *target, const struct switch_plan *plan,
		     struct error *err);
bool gdb_detours_clear(struct error *err);

/* For the unwinders. CONTEXT is what the target now has at context_at. */
const struct detour *gdb_detours_find(uint64_t sp, uint64_t pc,
				      const uint8_t *context);

/* The answer of stplugin_unwind. */
const char *gdb_detours_describe(uint64_t sp, uint64_t pc);
