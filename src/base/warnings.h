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
#define warnings_add(warnings, ...) warnings_note(warnings, false, __VA_ARGS__)

/* Add a warning about damage, and mark the answer as incomplete. */
#define warnings_add_damage(warnings, ...)                                     \
	warnings_note(warnings, true, __VA_ARGS__)

void warnings_note(struct warnings *warnings, bool is_damage,
		   const char *format, ...) PRINTF_LIKE(3, 4);
