/* A process on this machine as a target. */
#pragma once

#include "inferior/target.h"

/* Open NAME in the /proc directory of a thread, or return -1. */
int process_open_file(int pid, int tid, const char *name);

/* Read the start of such a file, and return how many bytes that gave. */
size_t process_read_file(int pid, int tid, const char *name, void *buffer,
			 size_t size);

/* Read such a file as a string into ROOM, and return ROOM. Empty on failure. */
char *process_read_text(int pid, int tid, const char *name, char *room,
			size_t size);

/*
 * Give TARGET the ABI, memory and threads of process PID. The calling thread
 * must already be its tracer, as GDB's is, with every thread stopped.
 */
bool process_attach(struct target *target, int pid, struct error *err);

/* As process_attach, for a running process. Its threads get no registers. */
bool process_open(struct target *target, int pid, struct error *err);

/* As resident_read_is_plain, for the MEMORY of such a target. */
bool process_is_plain(const struct memory *memory, uint64_t start,
		      uint64_t end);

/* Read the registers of a stopped THREAD that we trace. */
bool process_read_registers(const struct target *target,
			    struct os_thread *thread);

/* For any other thread: read only sp and pc, and only if it is blocked. */
void process_guess_registers(const struct target *target,
			     struct os_thread *thread);

/*
 * An address in glibc's record of thread TID, which is next to what its thread
 * pointer points to; or 0. This needs no stop.
 */
uint64_t process_thread_record(int tid);
