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
 * headers lack. If the call is refused, errno is EPERM when a seccomp filter
 * refused it, and EACCES when the kernel did.
 */
static inline int event_open(const struct perf_event_attr *attr,
			     const struct event_part *part, int tid, int cpu,
			     int leader)
{
	enum { CONFIG3_WORD = 16 };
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

	/* Try a null pointer: the kernel gives EFAULT, and a filter EPERM. */
	if (fd < 0 && errno == EPERM) {
		syscall(SYS_perf_event_open, NULL, tid, cpu, leader,
			PERF_FLAG_FD_CLOEXEC);
		errno = errno == EPERM ? EPERM : EACCES;
	}
	return fd;
}
