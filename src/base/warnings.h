/* The warnings that go with an answer. A zeroed set is empty. */
#pragma once

#include "base/array.h"
#include "base/error.h"

struct warnings {
	ARRAY(char *) messages;
	bool incomplete;
	const char *damage; /* the first warning about damage, or NULL */
};

void warnings_fini(struct warnings *warnings);

/* Add a warning, unless it is a repeat or there are already a few dozen. */
void warnings_add(struct warnings *warnings, const char *format, ...)
	PRINTF_LIKE(2, 3);

/* Add a warning about damage, and mark the answer as incomplete. */
void warnings_add_damage(struct warnings *warnings, const char *format, ...)
	PRINTF_LIKE(2, 3);
