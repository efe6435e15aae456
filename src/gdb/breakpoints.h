/* GDB's breakpoints, those that it keeps from the user included. */
#pragma once

#include "base/error.h"
#include "perf/resume/breakpoints.h"

bool gdb_traps_list(struct traps *traps, struct error *err);

/*
 * Have GDB read the list of libraries again, and make new breakpoints in the
 * dynamic loader in place of the old ones.
 */
bool gdb_traps_renew(struct error *err);
