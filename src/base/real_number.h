/* Real numbers in text, with a decimal point whatever the locale. */
#pragma once

#include <stdbool.h>

/* Parse the finite number at *AT, and move *AT past it. */
bool real_parse(const char **at, double *out);
