/* Edit distance, for suggesting the name that the user probably meant. */
#pragma once

#include <stddef.h>

/* The Levenshtein distance, ignoring case. NAME is cut to 256 letters. */
size_t spelling_distance(const char *known, const char *name);
