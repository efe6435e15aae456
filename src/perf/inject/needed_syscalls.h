/* The system calls that loading and running the helper adds to a thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct syscall_use {
	long number;
	const char *name;
	bool is_needed; /* otherwise it may fail with an errno */
};

/* A zeroed one ends it. */
extern const struct syscall_use helper_syscalls[];
