/* Text in columns: numbers to the right, and a last column of any length. */
#pragma once

#include "base/text.h"

/*
 * Add to OUT the lines of CELLS, whose columns are separated by tabs. Other
 * text in it must be printable.
 */
void columns_write(const struct text *cells, struct text *out);
