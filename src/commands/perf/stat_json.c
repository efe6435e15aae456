/* pmu_stat's answer as data. */
#include "commands/coro/describe.h"
#include "commands/coro/user_frame.h"
#include "commands/perf/stat_report.h"
#include "perf/window/planner.h"

static void emit_counts(const struct stat_report *report,
			const struct share *share, const char *key)
{
	struct emitter *to = report->request->emitter;

	emit_object(to, key);
	for (size_t i = 0; i < report->table->event_count; i++)
		emit(to, report->table->events[i].name,
		     breakdown_knows(&report->breakdown, share, i)
			     ? EMIT_INTEGER
			     : EMIT_NULL,
		     share->counts[i]);
	emit_end(to);
}

static void emit_metrics(const struct stat_report *report,
			 const struct share *share, uint64_t time)
{
	struct emitter *to = report->request->emitter;

	emit_object(to, "metrics");
	array_each (metric, &report->shown)
		emit_real(to, ((struct metric *)*metric)->name,
			  stat_metrics_value(report, *metric, share, time));
	emit_end(to);
}

static void emit_event(const struct stat_report *report, size_t index)
{
	const struct table_event *event = &report->table->events[index];
	struct emitter *to = report->request->emitter;
	bool counted = breakdown_has_count(event);

	emit_object(to, NULL);
	pmu_emit_event(event, &report->events, to);
	emit(to, "count", counted ? EMIT_INTEGER : EMIT_NULL,
	     report->breakdown.total.counts[index]);
	emit(to, "raw_count", counted ? EMIT_INTEGER : EMIT_NULL, event->count);
	emit_real(to, "running_percent",
		  event->error ? __builtin_nan("")
			       : breakdown_running_percent(event));
	emit_string(to, "unit", *event->unit ? event->unit : NULL);
	emit_real(to, "scale", table_scale(event));
	emit_end(to);
}

static bool emit_coroutine(const struct stat_report *report,
			   const struct share *share)
{
	struct emitter *to = report->request->emitter;
	const struct coro *coro = share->coro;
	struct user_frame work = { 0 };

	emit_known(to, "address", EMIT_ADDRESS, share->key);
	emit_known(to, "id", EMIT_INTEGER,
		   coro ? snapshot_id(report->view->snapshot, coro) : 0);
	emit_known(to, "tid", EMIT_INTEGER, share->tid);
	emit(to, "arg",
	     share->key && share->kind != CORO_MAIN ? EMIT_ADDRESS : EMIT_NULL,
	     share->arg);
	describe_emit_identity(share->identity, to);
	emit(to, "ended", EMIT_BOOL, !coro);
	emit_string(to, "state", coro ? coro_state_name(coro->state) : NULL);
	if (coro)
		work = user_frame_find(coro->stack);
	emit_string(to, "function", work.site ? work.place->function : NULL);
	return true;
}

static bool emit_share(const struct stat_report *report, enum split split,
		       const struct share *share)
{
	struct emitter *to = report->request->emitter;
	uint64_t time = report->table->elapsed_ns;

	emit_object(to, NULL);
	if (split == BY_COROUTINE && !emit_coroutine(report, share))
		return false;
	if (split <= BY_START) {
		emit_string(to, "kind", coro_kind_name(share->kind));
		emit_string(to, "start",
			    pmu_start_name(report->view, share->start));
		emit_known(to, "start_address", EMIT_ADDRESS, share->start);
		emit(to, "number", EMIT_INTEGER, share->number);
		emit(to, "switches",
		     report->table->flags & TABLE_EXACT ? EMIT_INTEGER
							: EMIT_NULL,
		     share->switches);
	} else if (split == BY_INTERVAL) {
		emit(to, "start_us", EMIT_INTEGER, share->start / 1000);
		emit(to, "end_us", EMIT_INTEGER, share->key / 1000);
		time = share->key - share->start;
	} else {
		emit(to, split == BY_CPU ? "cpu" : "tid", EMIT_INTEGER,
		     share->key);
	}
	emit_counts(report, share, "counts");
	if (report->shown.count)
		emit_metrics(report, share, time);
	emit_end(to);
	return true;
}

bool stat_json_emit(struct stat_report *report, struct error *err)
{
	static const char *const keys[] = { "coroutines", "starts", "threads",
					    "cpus", "intervals" };
	const struct breakdown *breakdown = &report->breakdown;
	const struct table *table = report->table;
	struct emitter *to = report->request->emitter;

	emit_known(to, "helper_tid", EMIT_INTEGER, table->helper_tid);
	emit_string(to, "why_outside", report->why_outside);
	emit_string(to, "mode",
		    table->flags & TABLE_EXACT ? "exact" : "sample");
	emit(to, "counting", EMIT_BOOL, table->state < TABLE_DONE);
	emit(to, "duration_us", EMIT_INTEGER, table->elapsed_ns / 1000);
	emit_real(to, "cost_percent", stat_report_cost_percent(table));
	emit(to, "lost", EMIT_INTEGER, table->lost);
	emit_array(to, "events");
	for (size_t i = 0; i < table->event_count; i++)
		emit_event(report, i);
	emit_end(to);
	emit_metrics(report, &breakdown->total, table->elapsed_ns);
	for (enum split split = 0; split < SPLITS; split++) {
		const struct shares *shares = &breakdown->by[split];
		size_t kept = shares->list.count;

		if (split <= BY_THREAD)
			kept = limit_cut(&report->request->limits, keys[split],
					 kept, report->limit);
		emit_array(to, keys[split]);
		for (size_t i = 0; i < kept; i++) {
			if (!emit_share(report, split, &shares->list.items[i]))
				return error_no_memory(err);
			if (!output_flow(&report->request->output, err))
				return false;
		}
		emit_end(to);
	}
	emit_counts(report, &breakdown->by[report->by].unattributed,
		    "unattributed");
	return true;
}
