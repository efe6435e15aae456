/* pmu_stat's answer as data. */
#include "commands/coro/describe.h"
#include "commands/perf/stat_report.h"

#include <math.h>

static void emit_counts(const struct table *table, const struct stat_row *row,
			const char *key, struct emitter *to)
{
	emit_object(to, key);
	for (size_t i = 0; i < table->event_count; i++)
		emit_integer_if(to, table->events[i].name,
				!isnan(row->values[i]), row->share->counts[i]);
	emit_end(to);
}

static void emit_metrics(const struct stat_report *report,
			 const struct stat_row *row, struct emitter *to)
{
	emit_object(to, "metrics");
	for (size_t i = 0; i < report->shown_count; i++)
		emit_real(to, report->shown[i]->name, row->metrics[i]);
	emit_end(to);
}

static void emit_event(struct event_status status, uint64_t count,
		       struct emitter *to)
{
	const struct table_event *event = status.event;
	bool counted = breakdown_has_count(event);

	emit_object(to, NULL);
	pmu_emit_event_status(status, to);
	emit_integer_if(to, "count", counted, count);
	emit_integer_if(to, "raw_count", counted, event->count);
	emit_real(to, "running_percent",
		  event->error ? NAN : breakdown_running_percent(event));
	emit_string(to, "unit", *event->unit ? event->unit : NULL);
	emit_real(to, "scale", table_scale(event));
	emit_end(to);
}

static void emit_coroutine(const struct stat_row *row, struct emitter *to)
{
	const struct share *share = row->share;

	emit_known_address(to, "address", share->key);
	emit_known_integer(to, "id", row->id);
	emit_known_integer(to, "tid", share->tid);
	emit_address_if(to, "arg", share->key && share->kind != CORO_MAIN,
			share->arg);
	describe_emit_identity(share->identity, to);
	emit_bool(to, "ended", !share->coro);
	emit_string(to, "state", row->state);
	emit_string(to, "function",
		    row->frame.site ? row->frame.place->function : NULL);
}

static void emit_row(const struct stat_report *report, enum split split,
		     const struct stat_row *row, struct emitter *to)
{
	const struct share *share = row->share;

	emit_object(to, NULL);
	if (split == BY_COROUTINE)
		emit_coroutine(row, to);
	if (split == BY_HANDLER || split == BY_STREAM) {
		emit_string(to, "key", share->handler);
	} else if (split <= BY_START) {
		pmu_emit_start(row->start, to);
		emit_known_address(to, "start_address", share->start);
	}
	if (split <= BY_START) {
		emit_integer(to, "number", share->number);
		emit_integer_if(to, "switches",
				report->table->flags & TABLE_EXACT,
				share->switches);
	} else if (split == BY_INTERVAL) {
		emit_integer(to, "start_us", share->since_ns / 1000);
		emit_integer(to, "end_us", share->key / 1000);
	} else {
		emit_integer(to, split == BY_CPU ? "cpu" : "tid", share->key);
	}
	emit_counts(report->table, row, "counts", to);
	if (report->shown_count)
		emit_metrics(report, row, to);
	emit_end(to);
}

bool stat_json_emit(struct stat_report *report, struct error *err)
{
	static const char *const keys[] = { "coroutines", "handlers", "streams",
					    "starts",	  "threads",  "cpus",
					    "intervals" };
	const struct breakdown *breakdown = &report->breakdown;
	const struct table *table = report->table;
	struct emitter *to = report->request->emitter;
	struct stat_row row = stat_row_of(report, &breakdown->total);

	emit_known_integer(to, "helper_tid", table->helper_tid);
	emit_string(to, "why_outside", report->why_outside);
	emit_string(to, "mode", stat_report_mode(table));
	emit_bool(to, "counting", table->state < TABLE_DONE);
	emit_integer(to, "duration_us", table->elapsed_ns / 1000);
	emit_real(to, "cost_percent", stat_report_cost_percent(table));
	emit_integer(to, "lost", table->lost);
	emit_array(to, "events");
	for (size_t i = 0; i < table->event_count; i++)
		emit_event(pmu_event_status(&table->events[i], &report->events),
			   breakdown->total.counts[i], to);
	emit_end(to);
	emit_metrics(report, &row, to);
	for (enum split split = 0; split < SPLITS; split++) {
		const struct shares *shares = &breakdown->by[split];
		size_t kept = shares->list.count;

		if (split <= BY_THREAD)
			kept = limit_cut(&report->request->limits, keys[split],
					 kept, report->limit);
		emit_array(to, keys[split]);
		for (size_t i = 0; i < kept; i++) {
			row = stat_row_of(report, &shares->list.items[i]);
			emit_row(report, split, &row, to);
			if (!output_flow(&report->request->output, err))
				return false;
		}
		emit_end(to);
	}
	row = stat_row_of(report, &breakdown->by[report->by].unattributed);
	emit_counts(table, &row, "unattributed", to);
	row = stat_row_of(report, &breakdown->left_out);
	emit_counts(table, &row, "filtered_out", to);
	return true;
}
