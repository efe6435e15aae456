/* Copies of files from a remote target's machine. */
#pragma once

#include "base/error.h"

/*
 * Copy the file PATH from the target's machine, and return the copy's path, or
 * NULL. The copy is cached, and is fetched again only if REFRESH is set.
 */
const char *gdb_fetch(const char *path, bool refresh, struct error *err);
