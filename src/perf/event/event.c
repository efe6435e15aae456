#include "perf/event/event.h"

#include <stdarg.h>
#include <stdio.h>

bool event_add_part(struct event *event, struct event_part part,
		    struct error *err)
{
	if (event->parts.count == EVENT_PARTS_MAX)
		return error_usage(
			err,
			"it needs more than %d counters; name fewer devices",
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
