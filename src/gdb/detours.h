/*
 * A detour is a frame to which our unwinder inside GDB gives a different
 * caller. Detours lead GDB's backtrace from the thread into a coroutine. The
 * target's registers never change, so this works on cores too.
 */
#pragma once

#include "commands/frontend.h"

enum { DETOUR_CONTEXT_MAX = 256 };

struct detour {
	uint64_t sp, pc;	/* the frame to recognise */
	uint64_t cfa, function; /* its frame id, to locate its arguments */
	struct regs caller;
};

struct detour_list {
	ARRAY(struct detour) list;
};

struct detours {
	const struct arch *arch; /* NULL while there are no detours */
	bool big_endian;
	bool by_reader; /* use the JIT reader, not the Python unwinder */
	bool has_masks; /* GDB knows that the CPU can sign return addresses */
	struct detour_list normal;

	/*
	 * If the user calls a function that yields, the coroutine may run, and
	 * its saved context then differs from CONTEXT. GDB 13 aborts if the
	 * selected frame has gone after a call. So STALE keeps the old frames
	 * in the backtrace, behind a marker frame that calls them stale.
	 */
	struct detour_list stale;
	uint64_t context_at;
	size_t context_size;
	uint8_t context[DETOUR_CONTEXT_MAX];
};

/*
 * The active detours. GDB's frame cache must be flushed whenever they change,
 * because GDB asserts that an unwinder never gives up a frame that it claimed.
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

/* Return the string that stplugin_unwind is to return. */
const char *gdb_detours_describe(uint64_t sp, uint64_t pc);
