/* The samples of stored formats in tests/samples, which never change. */
#pragma once

#include "base/text.h"

/* Add the bytes of NAME, whose lines are `OFFSET: HEX`. Zeros are left out. */
void stored_load(const char *name, struct text *out);
