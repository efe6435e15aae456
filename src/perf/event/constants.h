/* Facts about this machine that a metric can use, such as #num_cpus. */
#pragma once

#include "base/error.h"

/* NAME has no leading #. Upper and lower case are the same. */
bool constants_find(const char *name, double *out, struct error *err);
