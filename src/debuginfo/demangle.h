/* C++ names. They come from the target, so the work on each is bounded. */
#pragma once

#include "base/text.h"

/*
 * Add a symbol's NAME to OUT, without its parameters. False if it is not
 * mangled.
 */
bool demangle_symbol(const char *name, struct text *out);

/* The same for a type, as in a type_info: `N5media5QueueE`. */
bool demangle_type(const char *type, struct text *out);

/* Add the class whose vtable has the symbol NAME, mangled if it must be. */
void demangle_vtable(const char *name, struct text *out);

static inline bool demangle_is_vtable(const char *name)
{
	return string_starts(name, "_ZTV");
}
