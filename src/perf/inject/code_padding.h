/*
 * Room for the stub in a program: the padding after a module's code, up to the
 * end of its last page. That is mapped and executable, and nothing uses it.
 */
#pragma once

#include "inferior/target.h"

/* The address of SIZE such bytes in a module that is never unloaded, or 0. */
uint64_t padding_find(const struct target *target, size_t size);
