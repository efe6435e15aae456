#include "perf/resume/breakpoints.h"

#include "base/util.h"
#include "perf/resume/write_memory.h"

/* Other code may have been loaded at that address since it was noted. */
static size_t size_of_trap(const uint8_t code[TRAP_SIZE])
{
#if defined(__x86_64__) || defined(__i386__)
	return *code == 0xcc ? 1 : 0;
#elif defined(__aarch64__)
	return memcmp(code, "\0\0\x20\xd4", TRAP_SIZE) == 0 ? TRAP_SIZE : 0;
#else
	return code ? TRAP_SIZE : 0;
#endif
}

void traps_lift(const struct traps *traps, int memory, bool all)
{
	array_each (trap, &traps->list) {
		uint8_t now[TRAP_SIZE];
		struct error ignored;

		if ((all || trap->is_loaders) &&
		    peek(memory, trap->address, now, sizeof(now)))
			poke(memory, trap->address, trap->code,
			     size_of_trap(now), &ignored);
	}
}
