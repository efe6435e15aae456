/*
 * The other files that DWARF names: dwz's shared one, and those of split units.
 * Left to itself, libdw opens whatever is at such a path, at any later call.
 */
#pragma once

#include "debuginfo/image.h"

/*
 * Have them all open, or known to be absent, before IMAGE's DWARF is used.
 * False if it must not be: it lacks the shared file, or names what is no file.
 */
bool companions_open(struct image *image);
