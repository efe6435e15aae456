/* Files of a remote target's machine. */
#pragma once

#include "base/error.h"

/*
 * Copy the file PATH from the target's machine, and return a name for the copy,
 * or NULL. The copy is kept, and taken again only if REFRESH is set.
 */
const char *gdb_fetch(const char *path, bool refresh, struct error *err);
