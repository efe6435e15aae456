/* A table of text: right-aligned columns, and a last one of any length. */
#pragma once

#include "base/text.h"

/*
 * Align the lines of CELLS, whose columns are separated by tabs, and add them
 * to OUT. Apart from tabs and newlines, CELLS must be printable.
 */
void columns_write(const struct text *cells, struct text *out);
