/* What the collector needs of the system, without malloc. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed memory that a forked child does not get, or NULL. */
void *system_map(size_t size, bool in_cores);

/* MEMORY may be NULL. */
void system_unmap(void *memory, size_t size);

/* perf_event_max_sample_rate, which the kernel may lower by itself. */
uint64_t system_sample_rate_limit(void);

struct event_part;

/* As event_open, but the descriptor is LOWEST or above. */
int system_open_event(const struct perf_event_attr *attr,
		      const struct event_part *part, int tid, int cpu,
		      int leader, int lowest);

/* One moment, on CLOCK_MONOTONIC_RAW and on the CPU's own counter. */
struct moment {
	uint64_t ns, ticks;
};

struct moment system_moment(void);

/* Read memory of process PID, which may be ours, and may have been freed. */
bool system_read(int pid, uint64_t address, void *buffer, size_t size);
