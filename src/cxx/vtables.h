/* Reads the target's vtables, as the Itanium C++ ABI lays them out. */
#pragma once

#include "cxx/hierarchy.h"

/* Add each vtable that has a symbol, with its class and its bases. */
void vtables_read(struct hierarchy *hierarchy);
