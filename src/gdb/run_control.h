/* Running the inferior for the pmu commands, and leaving GDB as it was. */
#pragma once

#include "perf/resume/run_control.h"

extern const struct run_control gdb_control;

/*
 * Whether a pmu command is running the inferior. Our commands must then fail.
 */
bool gdb_control_is_busy(void);
