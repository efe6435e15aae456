/* From what the user typed for a CLASS to the classes that they meant. */
#pragma once

#include "cxx/hierarchy.h"

/*
 * Mark the class NAME as wanted, and unless EXACT its subclasses; with NULL,
 * every class. NAME may lack its namespaces and its template's arguments.
 */
bool class_match_select(struct hierarchy *hierarchy, const char *name,
			bool exact, struct error *err);
