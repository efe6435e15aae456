/* GDB's breakpoints, including the internal ones that the user does not see. */
#pragma once

#include "base/text.h"
#include "perf/resume/breakpoints.h"

bool gdb_breakpoints_list(struct breakpoints *breakpoints, struct error *err);

/* Make GDB reread the libraries, and recreate its breakpoints in ld.so. */
bool gdb_breakpoints_reset(struct error *err);

/* Disable every breakpoint but number KEPT. Add to UNDO what enables them. */
bool gdb_breakpoints_disable(uint64_t kept, struct text *undo,
			     struct error *err);
