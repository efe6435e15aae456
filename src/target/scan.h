/* One pass over all the data of a target. */
#pragma once

#include "target/target.h"

/* Called for each stretch of memory, which starts and ends on a word. */
typedef bool scan_visit(void *context, uint64_t address, const uint8_t *bytes,
			size_t size, struct error *err);

/*
 * Visit the memory that the program has written: not its code, the holes of a
 * sparse core, pages that were never touched, or a sanitizer's shadow. A remote
 * target does not tell which that is, so there it is what pointers lead to.
 */
bool scan_memory(struct target *target, scan_visit *visit, void *context,
		 struct error *err);
