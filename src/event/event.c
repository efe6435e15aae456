#include "event/event.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>

bool event_add_part(struct event *event, struct event_part part,
		    struct error *err)
{
	if (event->parts.count == EVENT_PARTS_MAX)
		return error_usage(err,
				   "it needs more than %d counters; name fewer "
				   "devices",
				   EVENT_PARTS_MAX);
	return array_add(&event->parts, part) || error_no_memory(err);
}

bool event_set_absent(struct event *event, struct error *err,
		      const char *format, ...)
{
	char *cause;
	va_list args;

	va_start(args, format);
	int length = vasprintf(&cause, format, args);
	va_end(args);
	if (length < 0)
		return error_no_memory(err);
	event->absent = cause;
	return true;
}

void event_fini(struct event *event)
{
	free(event->name);
	free(event->tracepoint);
	free(event->absent);
	array_fini(&event->parts);
}

const char *event_remedy(uint32_t type, int error_number)
{
	bool is_hardware = type == PERF_TYPE_HARDWARE ||
			   type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW;

	switch (error_number) {
	case EACCES:
	case EPERM:
		return "this user lacks the privilege; run as root, grant "
		       "CAP_PERFMON or lower kernel.perf_event_paranoid";
	case ENOENT:
	case EOPNOTSUPP:
	case ENODEV:
		return is_hardware
			       ? "no PMU counts it, as in most virtual "
				 "machines; use a software event such as "
				 "task-clock"
			       : "the kernel or the device lacks it; pmu_list "
				 "shows what there is";
	case EINVAL:
		return "the kernel refuses these settings; try it alone, "
		       "without modifiers, counted rather than sampled";
	case EMFILE:
		return "there are too many open files; raise `ulimit -n` or "
		       "ask for fewer events";
	case ENOSPC:
		return type == PERF_TYPE_BREAKPOINT
			       ? "the debug registers are taken, as by GDB's "
				 "hardware watchpoints; delete one"
			       : "no counter is free; ask for fewer events";
	case EBUSY:
		return "another program has the device to itself; stop that "
		       "profiler or tracer";
	case ENOSYS:
		return "the kernel or its sandbox has no perf_event_open; use "
		       "one with CONFIG_PERF_EVENTS";
	default:
		return "the kernel refuses it; see whether `perf stat` can "
		       "count it, and what dmesg says";
	}
}
