/* Looks up one event's name in each source: the kernel, sysfs and libpfm4. */
#pragma once

#include "perf/event/event.h"

/*
 * Fill in EVENT from TEXT, which has no modifiers. EVENT->name is set only if
 * TEXT has a `name=` term. Call event_fini even after a failure.
 */
bool resolve_event(struct event *event, const char *text, struct error *err);
