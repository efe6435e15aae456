/*
 * Memory for libdw, which cannot be allowed to run out of it. Its handler for
 * that case must not return, and as of elfutils 0.188 its hash tables bypass
 * the handler: they assert, or follow a null pointer. So we make sure that
 * there is room before each call that may allocate.
 */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * Whether libdw may take SIZE more bytes. A refusal cuts some walk short, so
 * it spoils every image.
 */
bool libdw_memory_take(uint64_t size);

/* The same for one step from DIE, which may parse its unit's abbreviations. */
bool libdw_memory_step(const Dwarf_Die *die);

/* Ask the kernel again at the next of those: others may have taken memory. */
void libdw_memory_expire(void);
