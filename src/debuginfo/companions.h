/*
 * The other files that DWARF names: dwz's shared one, and those of split units.
 * Left to itself, libdw opens whatever is at such a path, at any later call.
 */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

/*
 * Have them all open, or known to be absent, before DWARF is used. FD is its
 * file. False if it must not be used, since one of them is no regular file,
 * or since there is no memory for one, which errno then says.
 */
bool companions_open(Dwarf *dwarf, int fd);
