/* Whether an IDE can send GDB commands through the machine interface. */
#pragma once

#include <stdbool.h>

bool gdb_mi_is_listening(void);
