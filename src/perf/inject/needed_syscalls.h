/* The system calls that a program makes to load and run the agent. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct syscall_use {
	long number;
	const char *name;
	bool is_needed; /* if false, the call may fail with an errno */
};

/* A zeroed entry ends the list. */
extern const struct syscall_use helper_syscalls[];
