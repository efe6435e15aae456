#include "perf/collector/table.h"

#include "perf/collector/aux_history.h"
#include "perf/collector/event_attrs.h"
#include "perf/collector/system.h"

#include <errno.h>

_Static_assert((int)EVENTS_MAX == TABLE_EVENTS_MAX, "a plan must fit a table");

struct table *table_new(const struct plan *plan)
{
	struct table *table =
		system_map(table_size(plan->event_count, TABLE_ROWS_MAX), true);

	if (!table)
		return NULL;
	table->version = TABLE_VERSION;
	table->flags = (plan->system_wide ? TABLE_SYSTEM_WIDE : 0) |
		       (plan->some_cpus ? TABLE_SOME_CPUS : 0);
	table->event_count = plan->event_count;
	table->aux_history_count = plan->aux.tid_count;
	table->aux_history_size = plan->aux.aux_history_size;
	if (table->aux_history_count &&
	    !(table->aux_histories = (uintptr_t)system_map(
		      aux_histories_total_size(table), true))) {
		table_free(table);
		return NULL;
	}
	for (size_t i = 0; i < plan->event_count; i++) {
		const struct plan_event *event = &plan->events[i];
		struct table_event *out = &table->events[i];

		memcpy(out->name, event->name, sizeof(out->name));
		memcpy(out->unit, event->unit, sizeof(out->unit));
		memcpy(&out->scale, &event->scale, sizeof(out->scale));
		out->error = event->absent;
	}
	for (size_t i = 0; i < plan->part_count; i++) {
		const struct event_part *part = &plan->parts[i].how;
		struct table_event *out = &table->events[plan->parts[i].event];

		out->type = part->type;
		out->flags = (part->cpu != -1 ? EVENT_OF_DEVICE : 0) |
			     (attrs_is_clock(part) ? EVENT_IS_CLOCK : 0);
	}
	return table;
}

void table_free(struct table *table)
{
	if (!table)
		return;
	system_unmap(aux_history_of(table, 0), aux_histories_total_size(table));
	system_unmap(table, table_size(table->event_count, TABLE_ROWS_MAX));
}

bool table_fail(struct table *table, enum table_stage stage)
{
	table->stage = stage;
	table->error = errno;
	return false;
}

void table_note_shortage(struct table *table)
{
	if (errno == EMFILE && !table->error)
		table_fail(table, STAGE_DESCRIPTORS);
}
