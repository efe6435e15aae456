/*
 * Room for a few instructions in a program: the rest of the last page of a
 * module's code, which is mapped and executable, and which nothing uses.
 */
#pragma once

#include "inferior/target.h"

/* SIZE such bytes in a module that is never unloaded, or 0. */
uint64_t padding_find(const struct target *target, size_t size);
