/*
 * The colours of the user's `set style`, or none if output is not a terminal.
 */
#pragma once

#include "output/style.h"

struct palette gdb_palette(void);

/* The width of the terminal that answers go to, or else 0. */
unsigned gdb_terminal_width(void);
