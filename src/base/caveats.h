/* What the user must know to trust an answer. A zeroed set is empty. */
#pragma once

#include "base/array.h"
#include "base/error.h"

struct caveats {
	ARRAY(char *) warnings;
	bool incomplete;
};

void caveats_fini(struct caveats *caveats);

/* Add a warning. Repeats, and all past the first few dozen, are dropped. */
void caveats_warn(struct caveats *caveats, const char *format, ...)
	PRINTF_LIKE(2, 3);

/* Add a warning that means that something may be missing from the answer. */
#define caveats_missing(caveats, ...)                                          \
	do {                                                                   \
		(caveats)->incomplete = true;                                  \
		caveats_warn(caveats, __VA_ARGS__);                            \
	} while (0)
