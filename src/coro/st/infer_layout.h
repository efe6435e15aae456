/*
 * The layout of a build that has no debug information. State Threads' structs
 * have had the same members in every version, so few layouts are possible, and
 * a living coroutine fits only one.
 */
#pragma once

#include "coro/st/layout.h"

/* With and without -DDEBUG, and with and without MD_ASAN. */
enum { INFER_VARIANTS = 4 };

/*
 * Fill OUT for VARIANT as ARCH's compilers would lay it out. The size of a
 * coroutine and the offset of its context get their smallest possible values.
 */
void infer_variant(const struct arch *arch, unsigned variant,
		   struct layout *out);

/* Find the layout that the living coroutine at ADDRESS has. It is not main. */
bool infer_from_coroutine(struct target *target, uint64_t address,
			  struct layout *out);
