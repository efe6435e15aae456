/* An ELF core file, from the kernel or from gcore, as a target. */
#pragma once

#include "target/target.h"

/* Give TARGET the ABI, memory and threads of the core at PATH. */
bool core_attach(struct target *target, const char *path, struct error *err);
