/* Vtables and RTTI, as the Itanium C++ ABI lays them out. */
#pragma once

#include "cxx/hierarchy.h"

/* Add each vtable that has a symbol. It may set HIERARCHY->failed. */
void vtables_read(struct hierarchy *hierarchy);
