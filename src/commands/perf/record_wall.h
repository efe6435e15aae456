/* pmu_record -e wall: samples of every chosen coroutine, running or parked. */
#pragma once

#include "commands/coro/filter.h"
#include "commands/perf/record_report.h"

#define WALL_EVENT "wall"

/*
 * Watch for PLAN's duration and at its frequency, and fill REPORT's recorder.
 * VIEW then borrows the request's target, and *TABLE is to be freed.
 */
bool record_wall(struct record_report *report, const struct filter *filter,
		 struct plan *plan, struct table **table, struct error *err);
