#include "perf/resume/breakpoints.h"

#include "perf/resume/write_memory.h"

/*
 * The size of the breakpoint instruction in CODE, or 0 if there is none. Other
 * code may have been loaded at its address, and must not be overwritten.
 */
static size_t breakpoint_size(const uint8_t code[BREAKPOINT_SIZE_MAX])
{
#if defined(__x86_64__) || defined(__i386__)
	return *code == 0xcc ? 1 : 0;
#elif defined(__aarch64__)
	return memcmp(code, "\0\0\x20\xd4", BREAKPOINT_SIZE_MAX) == 0
		       ? BREAKPOINT_SIZE_MAX
		       : 0;
#else
	return code ? BREAKPOINT_SIZE_MAX : 0;
#endif
}

void breakpoints_remove(const struct breakpoints *breakpoints, int memory,
			bool all)
{
	array_each (breakpoint, &breakpoints->list) {
		uint8_t now[BREAKPOINT_SIZE_MAX];

		if ((all || breakpoint->in_loader) &&
		    peek(memory, breakpoint->address, now, sizeof(now)))
			poke(memory, breakpoint->address, breakpoint->code,
			     breakpoint_size(now), IGNORE_ERROR);
	}
}
