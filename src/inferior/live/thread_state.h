/* What the kernel is doing with a thread. Cheap enough for each millisecond. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum thread_activity {
	THREAD_IS_RUNNABLE, /* on a CPU, or waiting for one */
	THREAD_IS_ASLEEP,   /* in a wait that a signal can end */
	THREAD_IS_ON_DISK,  /* in an uninterruptible wait */
	THREAD_IS_STOPPED,  /* by a signal */
	THREAD_IS_FROZEN,   /* by its cgroup */
	THREAD_IS_TRACED,   /* stopped by a debugger */
	THREAD_IS_GONE,
};

struct thread_state {
	enum thread_activity activity;
	bool is_frozen;	 /* even if it is also stopped */
	uint64_t cpu_ns; /* up to one tick of the kernel's clock behind */
	uint64_t user_ticks, system_ticks;
};

/* Its files in /proc and /sys, kept open. Each may be -1. */
struct thread_files {
	int stat, schedstat, freezer;
};

struct thread_files thread_files_open(int pid, int tid);
void thread_files_close(struct thread_files *files);

struct thread_state thread_state_read(const struct thread_files *files);

/* Open, read and close. */
struct thread_state thread_state_of(int pid, int tid);
