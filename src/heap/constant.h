/* Read-only data, which a core lacks unless it needed relocation. */
#pragma once

#include "base/text.h"
#include "target/target.h"

bool constant_word(struct target *target, uint64_t address, uint64_t *out);

/* Add to OUT a string that is not empty, and is shorter than LIMIT. */
bool constant_string(struct target *target, uint64_t address, size_t limit,
		     struct text *out);
