/* From one event's name to the source that knows it. */
#pragma once

#include "perf/event/event.h"

/*
 * Fill in EVENT from TEXT, which has no modifiers. It gets a name only from a
 * `name=` term, and needs event_fini after a failure too.
 */
bool resolve_event(struct event *event, const char *text, struct error *err);
