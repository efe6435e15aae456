/* Adding to a target the ELF files that it has loaded. */
#pragma once

#include "target/target.h"

/*
 * Add the module or separate debug file at PATH, whose .text is at TEXT. A
 * library that cannot be used is a caveat, and a program an error.
 */
bool loaded_add_file(struct target *target, const char *path, uint64_t text,
		     bool is_program, struct error *err);

/* Add the kernel's own library, which is only in memory. */
bool loaded_add_vdso(struct target *target, uint64_t address,
		     struct error *err);
