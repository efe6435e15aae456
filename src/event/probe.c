#include "event/probe.h"

#include "base/util.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>

const char *probe_status_name(enum probe_status status)
{
	static const char *const names[] = { "available", "user mode only",
					     "not permitted", "not supported" };

	return names[status];
}

struct probe probe_result(enum probe_status status, const char *remedy)
{
	struct probe probe = { .status = status };

	snprintf(probe.remedy, sizeof(probe.remedy), "%.255s", remedy);
	return probe;
}

/* 0, or why PART does not open. */
static int try_open(const struct event_part *part, bool user_only)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = part->type,
		.config = part->config[0],
		.config1 = part->config[1],
		.config2 = part->config[2],
		.disabled = true,
		.exclude_kernel = user_only,
		.exclude_hv = user_only,
	};
	AUTO_CLOSE int fd =
		(int)syscall(SYS_perf_event_open, &attr, part->cpu < 0 ? 0 : -1,
			     part->cpu, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? errno : 0;
}

static struct probe probe_event(const struct event *event)
{
	if (!event->parts.count)
		return probe_result(event->denied ? PROBE_NOT_PERMITTED
						  : PROBE_NOT_SUPPORTED,
				    event->absent);

	const struct event_part *part = event->parts.items;
	int failure = try_open(part, false);
	const char *remedy = event_remedy(part->type, failure);

	if (!failure)
		return probe_result(PROBE_AVAILABLE, "");
	if (failure != EACCES && failure != EPERM)
		return probe_result(PROBE_NOT_SUPPORTED, remedy);

	/* The kernel checks the privilege before it looks for the event. */
	failure = try_open(part, true);
	if (failure == ENOENT)
		return probe_result(PROBE_NOT_SUPPORTED,
				    event_remedy(part->type, failure));
	return probe_result(failure ? PROBE_NOT_PERMITTED : PROBE_USER_ONLY,
			    remedy);
}

struct probe probe_events(const struct events *events)
{
	struct probe worst = { .status = PROBE_AVAILABLE };

	array_each (event, &events->list) {
		struct probe probe = probe_event(event);

		if (probe.status > worst.status)
			worst = probe;
	}
	return worst;
}
