#include "perf/event/trial_open.h"

#include "base/util.h"
#include "perf/event/open.h"
#include "perf/event/open_errors.h"

#include <stdio.h>

const char *trial_status_name(enum trial_status status)
{
	static const char *const names[] = { "available", "user mode only",
					     "not permitted", "not supported" };

	return names[status];
}

struct trial trial_result(enum trial_status status, const char *remedy)
{
	struct trial trial = { .status = status };

	snprintf(trial.remedy, sizeof(trial.remedy), "%.255s", remedy);
	return trial;
}

/* Return 0 if PART opens, or else the errno. */
static int try_open(const struct event_part *part, bool user_only)
{
	struct perf_event_attr attr = {
		.type = part->type,
		.config = part->config[0],
		.config1 = part->config[1],
		.config2 = part->config[2],
		.disabled = true,
		.exclude_kernel = user_only,
		.exclude_hv = user_only,
	};
	AUTO_CLOSE int fd =
		event_open(&attr, part, part->cpu < 0 ? 0 : -1, part->cpu, -1);

	return fd < 0 ? errno : 0;
}

static struct trial trial_event(const struct event *event)
{
	if (!event->parts.count)
		return trial_result(event->denied ? TRIAL_NOT_PERMITTED
						  : TRIAL_NOT_SUPPORTED,
				    event->absent);

	const struct event_part *part = event->parts.items;
	int failure = try_open(part, false);
	const char *remedy = remedy_here(part->type, failure);

	if (!failure)
		return trial_result(TRIAL_AVAILABLE, "");
	if (failure != EACCES && failure != EPERM)
		return trial_result(TRIAL_NOT_SUPPORTED, remedy);

	/* The kernel checks the privilege before it looks for the event. */
	failure = try_open(part, true);
	if (failure == ENOENT)
		return trial_result(TRIAL_NOT_SUPPORTED,
				    remedy_here(part->type, failure));
	return trial_result(failure ? TRIAL_NOT_PERMITTED : TRIAL_USER_ONLY,
			    remedy);
}

struct trial trial_events(const struct events *events)
{
	struct trial worst = { .status = TRIAL_AVAILABLE };

	array_each (event, &events->list) {
		struct trial trial = trial_event(event);

		if (trial.status > worst.status)
			worst = trial;
	}
	return worst;
}
