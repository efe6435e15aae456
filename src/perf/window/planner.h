/* From events and a target to a plan, and from a failed table to an error. */
#pragma once

#include "base/text.h"
#include "perf/collector/plan.h"
#include "perf/collector/table.h"
#include "perf/window/target_view.h"

void planner_add_events(struct plan *plan, const struct events *events);

/* Set PLAN's process to VIEW's, if any, and choose a mode that can work. */
bool planner_set_target(struct plan *plan, const struct view *view,
			struct error *err);

/* Fail, with the cause and the remedy, if TABLE has failed. */
bool planner_check(const struct table *table, struct error *err);

/* For a TABLE whose error is EMFILE: which limit is too low, and the remedy. */
void planner_write_fd_shortage(const struct table *table, struct text *out);

/* Why TABLE's collector could not use exact mode, or NULL. */
const char *planner_why_inexact(const struct table *table);

/* Why EVENT has no count. EVENTS may have a more exact reason, or be empty. */
const char *planner_remedy(const struct table_event *event,
			   const struct events *events);

/* `not permitted` or `not supported`. */
const char *planner_error_label(const struct table_event *event);

/* Whether exact mode was given up because its counters were multiplexed. */
bool planner_was_multiplexed(const struct table *table);
