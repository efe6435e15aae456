/*
 * $st_current, the running coroutine.
 *
 * A convenience variable does not change while a condition is tested, and Guile
 * cannot define a convenience function. But GDB looks a `$name` up among the
 * program's symbols too. So we give it a file whose DWARF computes the value.
 */
#pragma once

#include "coro/snapshot.h"

/* Define it for RUNTIME's live process, unless that has been done. */
void gdb_current_define(const struct runtime *runtime);

/* Whether PATH is such a file. */
bool gdb_current_owns(const char *path);
