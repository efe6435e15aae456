/* The files that a target itself says it has mapped. */
#pragma once

#include "inferior/target.h"

/*
 * Record one mapping of the file PATH, which we can read at SOURCE. Mappings
 * come in order of address. False means no memory.
 */
void mappings_add(struct target *target, uint64_t start, uint64_t end,
		  uint64_t offset, const char *path, const char *source);

/* Take what we need from an auxiliary vector. */
void mappings_read_auxv(struct target *target, const uint8_t *bytes,
			size_t size);
