/* The lines of /proc/TID/status. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Copy the value of the line NAME to OUT. False if there is no such line. */
bool proc_status_text(int tid, const char *name, char *out, size_t size);

/* The first number in that line, in BASE; 0 if there is none. */
uint64_t proc_status_number(int tid, const char *name, int base);

/* Whether SIGNAL is in the set NAME, such as SigBlk. */
static inline bool proc_status_has(int tid, const char *name, int signal)
{
	return proc_status_number(tid, name, 16) >> (signal - 1) & 1;
}

/* Whether TID exists. This works without /proc, descriptors or memory. */
bool proc_status_exists(int tid);

/* The state's letter, as in `ps`; 0 if TID has exited; `?` if unknown. */
char proc_status_state(int tid);
