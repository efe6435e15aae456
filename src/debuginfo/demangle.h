/* Demangling of C++ names. They are untrusted, so the work is bounded. */
#pragma once

#include "base/text.h"

/* Add NAME to OUT, demangled, without parameters. False if not mangled. */
bool demangle_symbol(const char *name, struct text *out);

/* The same for a type, as in a type_info: `N5media5QueueE`. */
bool demangle_type(const char *type, struct text *out);

/* Add the class of the vtable symbol NAME: demangled, if that is possible. */
void demangle_vtable(const char *name, struct text *out);

static inline bool demangle_is_vtable(const char *name)
{
	return string_starts(name, "_ZTV");
}
