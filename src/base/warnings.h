/* What the user must know to trust an answer. A zeroed set is empty. */
#pragma once

#include "base/array.h"
#include "base/error.h"

struct caveats {
	ARRAY(char *) warnings;
	bool incomplete;
	const char *damage; /* the first warning of caveats_missing, or NULL */
};

void caveats_fini(struct caveats *caveats);

/* Add a warning. Repeats, and all past the first few dozen, are dropped. */
void caveats_warn(struct caveats *caveats, const char *format, ...)
	PRINTF_LIKE(2, 3);

/* Add a warning of damage, for which something may be missing from the answer.
 */
void caveats_missing(struct caveats *caveats, const char *format, ...)
	PRINTF_LIKE(2, 3);
