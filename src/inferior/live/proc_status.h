/* The lines of /proc/TID/status. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Copy what follows `NAME:` into OUT. False if that, or the thread, is absent.
 */
bool proc_status_text(int tid, const char *name, char *out, size_t size);

/* The first number there, in BASE; 0 if it is absent. */
uint64_t proc_status_number(int tid, const char *name, int base);

/* Whether SIGNAL is in the set NAME, such as SigBlk. */
static inline bool proc_status_has(int tid, const char *name, int signal)
{
	return proc_status_number(tid, name, 16) >> (signal - 1) & 1;
}

/* It needs no /proc, which may hide the thread, and no descriptor or memory. */
bool proc_status_exists(int tid);

/* Its letter, as `ps` shows it; 0 if it has exited; `?` if /proc does not say.
 */
char proc_status_state(int tid);
