/* The mapped files and the auxiliary vector, as the target reports them. */
#pragma once

#include "inferior/target.h"

/* Record a mapping of PATH, readable at SOURCE. Call in order of address. */
void mappings_add(struct target *target, uint64_t start, uint64_t end,
		  uint64_t offset, const char *path, const char *source);

/* Take what we need from an auxiliary vector. */
void mappings_read_auxv(struct target *target, const uint8_t *bytes,
			size_t size);
