/*
 * The colours of the user's `set style`, or none if output is not a terminal.
 */
#pragma once

#include "output/style.h"

struct palette gdb_palette(void);
