/* For suggesting what a misspelt name was meant to be. */
#pragma once

#include <stddef.h>

/* Levenshtein's, in any case, to the first few hundred letters of NAME. */
size_t spelling_distance(const char *known, const char *name);
