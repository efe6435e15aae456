/*
 * libdw must never run out of memory. Its handler for that case must not
 * return, and in elfutils 0.188 its hash tables bypass the handler: they
 * assert, or follow a null pointer. So we check for free memory before each
 * call that may allocate.
 */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * Whether libdw may allocate SIZE more bytes. If not, some walk ends early, so
 * this marks every image as incomplete.
 */
bool libdw_memory_take(uint64_t size);

/* The same for one step from DIE, which may parse its unit's abbreviations. */
bool libdw_memory_step(const Dwarf_Die *die);

/* Make the next check ask the kernel, since others may have used memory. */
void libdw_memory_expire(void);
