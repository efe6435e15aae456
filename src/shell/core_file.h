/* A core file as the shell tool's target. */
#pragma once

#include "inferior/target.h"

/* Without a PROGRAM, the core's own note of it is tried. SYSROOT may be NULL.
 */
bool stored_attach(struct target *target, const char *core, const char *program,
		   const char *sysroot, struct error *err);
