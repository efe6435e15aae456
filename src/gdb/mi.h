/* GDB's machine interface (MI), through which an IDE drives it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether an IDE can send GDB commands. */
bool gdb_mi_is_listening(void);

/* Whether TEXT seems to hold a stream record, such as `~"a line\n"`. */
bool gdb_mi_has_record(const char *text);

/* Replace each such record in TEXT with its contents. Return the new length. */
size_t gdb_mi_unquote(char *text);
