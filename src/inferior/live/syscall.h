/* The system call in which a thread is blocked, read without stopping it. */
#pragma once

#include "inferior/target.h"

struct syscall {
	long number; /* -1 outside a call, as in a page fault */
	uint64_t arguments[6];
	uint64_t sp, pc;
};

/* False if the thread is running, or if we may not know. */
bool syscall_read(int pid, int tid, struct syscall *out);

/* Its name, such as `fsync`; or NULL. */
const char *syscall_name(const struct target *target,
			 const struct syscall *call);

/* The descriptor that it works on, or -1. */
int syscall_fd(const struct target *target, const struct syscall *call);

/* Fill PATH with the name of its file, as /proc shows it; or leave it empty. */
void syscall_read_path(const struct target *target, int tid,
		       const struct syscall *call, char *path, size_t size);
