/* Real numbers in text, with a decimal point whatever the locale. */
#pragma once

#include <stdbool.h>

/* Read the finite number that *AT begins with, and step over it. */
bool real_parse(const char **at, double *out);
