/* GDB's current inferior as a target, read directly where that is possible. */
#pragma once

#include "inferior/target.h"

bool gdb_target_attach(struct target *target, struct error *err);
