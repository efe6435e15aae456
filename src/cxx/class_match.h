/* Finds the classes that the user means by a class name. */
#pragma once

#include "cxx/hierarchy.h"

/*
 * Set `selected` in the class NAME and, unless EXACT, in its subclasses. NULL
 * selects every class. NAME may omit namespaces and template arguments.
 */
bool class_match_select(struct hierarchy *hierarchy, const char *name,
			bool exact, struct error *err);
