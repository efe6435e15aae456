/* perf_event_open. The agent uses it too, so it needs only libc. */
#pragma once

#include "perf/event/event.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/*
 * Open ATTR. PART may be NULL; it supplies config3 and config4, which older
 * headers lack. A refusal leaves errno EPERM if it is a seccomp filter's, and
 * EACCES if it is the kernel's own.
 */
static inline int event_open(const struct perf_event_attr *attr,
			     const struct event_part *part, int tid, int cpu,
			     int leader)
{
	enum {
		CONFIG3_WORD = 16
	};
	union {
		struct perf_event_attr attr;
		uint64_t words[CONFIG3_WORD + EVENT_CONFIGS - 3];
	} whole;

	/* An older kernel accepts the extra words as long as they are 0. */
	memset(&whole, 0, sizeof(whole));
	whole.attr = *attr;
	whole.attr.size = sizeof(whole);
	for (size_t i = 3; part && i < EVENT_CONFIGS; i++)
		whole.words[CONFIG3_WORD + i - 3] = part->config[i];

	int fd = (int)syscall(SYS_perf_event_open, &whole, tid, cpu, leader,
			      PERF_FLAG_FD_CLOEXEC);

	/* A null pointer gets EFAULT, if the call reaches the kernel at all. */
	if (fd < 0 && errno == EPERM) {
		syscall(SYS_perf_event_open, NULL, tid, cpu, leader,
			PERF_FLAG_FD_CLOEXEC);
		errno = errno == EPERM ? EPERM : EACCES;
	}
	return fd;
}
