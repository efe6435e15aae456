/* A core file as the shell tool's target. */
#pragma once

#include "inferior/target.h"

/* If PROGRAM is NULL, use the one that the core names. SYSROOT may be NULL. */
bool core_file_attach(struct target *target, const char *core,
		      const char *program, const char *sysroot,
		      struct error *err);
