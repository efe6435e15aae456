/* The user's `set style`, where GDB's output is going to a terminal. */
#pragma once

#include "output/style.h"

struct palette gdb_palette(void);
