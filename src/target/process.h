/* A process on this machine as a target. */
#pragma once

#include "target/target.h"

/* Open NAME in the /proc directory of a thread, or return -1. */
int process_open_file(int pid, int tid, const char *name);

/*
 * Give TARGET the ABI, memory and threads of process PID. The calling thread
 * must already be its tracer, as GDB's is, with every thread stopped.
 */
bool process_attach(struct target *target, int pid, struct error *err);

/* The same of one that runs on, whose threads then have no registers. */
bool process_open(struct target *target, int pid, struct error *err);

/* Of a THREAD that we trace and that is stopped. */
bool process_read_registers(const struct target *target,
			    struct os_thread *thread);

/* Of any other: only sp and pc, and only while it is blocked. */
void process_guess_registers(const struct target *target,
			     struct os_thread *thread);

/* Write to the process of thread TID. Only the pmu commands may. */
bool process_write(int tid, uint64_t address, const void *bytes, size_t size,
		   struct error *err);
