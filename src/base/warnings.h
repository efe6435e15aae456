/* What the user must know to trust an answer. A zeroed set is empty. */
#pragma once

#include "base/array.h"
#include "base/error.h"

struct warnings {
	ARRAY(char *) messages;
	bool incomplete;
	const char
		*damage; /* the first warning of warnings_add_damage, or NULL */
};

void warnings_fini(struct warnings *warnings);

/* Add a warning. Repeats, and all past the first few dozen, are dropped. */
void warnings_add(struct warnings *warnings, const char *format, ...)
	PRINTF_LIKE(2, 3);

/* Add a warning of damage, for which something may be missing from the answer.
 */
void warnings_add_damage(struct warnings *warnings, const char *format, ...)
	PRINTF_LIKE(2, 3);
