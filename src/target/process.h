/* A process on this machine as a target. */
#pragma once

#include "target/target.h"

/*
 * Give TARGET the ABI, memory and threads of process PID. The calling thread
 * must already be its tracer, as GDB's is, with every thread stopped.
 */
bool process_attach(struct target *target, int pid, struct error *err);
