/* pmu_stat's answer as text. */
#include "commands/coro/describe.h"
#include "commands/coro/frames.h"
#include "commands/coro/user_frame.h"
#include "commands/perf/stat_report.h"
#include "output/columns.h"
#include "perf/window/planner.h"

#include <inttypes.h>
#include <math.h>

static void write_heading(const struct stat_report *report, struct text *out)
{
	const struct table *table = report->table;

	text_add_real(out, "%.2f s", stat_report_seconds(table->elapsed_ns));
	text_printf(out, "%s in %s mode",
		    table->flags & TABLE_SYSTEM_WIDE ? " of the whole system"
						     : "",
		    table->flags & TABLE_EXACT ? "exact" : "sample");
	if (table->flags & TABLE_TOO_FAST)
		text_add(out, " (it switches too often for exact mode)");
	else if (planner_why_inexact(table))
		text_printf(out, " (%s)", planner_why_inexact(table));
	if (report->why_outside) {
		text_add(out, ", collected from outside: ");
		text_add_printable(out, report->why_outside);
	} else {
		text_printf(out, ", by helper thread %" PRIu64,
			    table->helper_tid);
	}
	text_add_real(out, ".\nEstimated cost %.1f%% of a CPU",
		      stat_report_cost_percent(table));
	text_printf(out, "; %" PRIu64 " samples lost.\n\n", table->lost);
}

static void write_count(const struct stat_report *report,
			const struct share *share, size_t index,
			struct text *out)
{
	const struct table_event *event = &report->table->events[index];
	double value = breakdown_value(&report->breakdown, share, index);

	if (isnan(value)) {
		text_add(out, "-");
	} else if (event->flags & EVENT_IS_CLOCK) {
		uint64_t hundredths = (share->counts[index] + 5000) / 10000;

		pmu_write_number(hundredths / 100, out);
		text_printf(out, ".%02u ms", (unsigned)(hundredths % 100));
		return;
	} else if (value == (double)share->counts[index]) {
		pmu_write_number(share->counts[index], out);
	} else {
		text_add_real(out, "%.2f", value);
	}
	if (*event->unit && !isnan(value)) {
		text_add(out, " ");
		text_add_printable(out, event->unit);
	}
}

static void write_metric(double value, struct text *out)
{
	if (isfinite(value))
		text_add_real(out, "%.2f", value);
	else
		text_add(out, "-");
}

static void write_event(const struct stat_report *report, size_t index,
			struct text *out)
{
	const struct table_event *event = &report->table->events[index];
	double percent = breakdown_running_percent(event);

	if (event->error)
		text_add(out, planner_error_label(event));
	else if (!breakdown_has_count(event))
		text_add(out, "not counted");
	else
		write_count(report, &report->breakdown.total, index, out);
	text_add(out, "\t");
	text_add_printable(out, event->name);
	if (event->error) {
		text_add(out, ": ");
		text_add_printable(out, planner_remedy(event, &report->events));
	} else if (!breakdown_has_count(event)) {
		text_add(out,
			 report->table->flags & TABLE_SOME_CPUS
				 ? ": it never ran, as the program kept off "
				   "those CPUs"
				 : ": its group never ran; it needs more "
				   "counters than are free, so split it");
	} else if (percent < 100) {
		text_add_real(out, " (ran %.1f%% of the time", percent);
		text_add(out, report->table->flags & TABLE_SOME_CPUS
				      ? ", on those CPUs)"
				      : ", and is scaled up)");
	}
	text_add(out, "\n");
}

static void write_totals(const struct stat_report *report, struct text *out)
{
	AUTO_TEXT struct text cells = { 0 };

	for (size_t i = 0; i < report->table->event_count; i++)
		write_event(report, i, &cells);
	array_each (item, &report->shown) {
		const struct metric *metric = *item;
		double value = stat_metrics_value(report, metric,
						  &report->breakdown.total,
						  report->table->elapsed_ns);

		write_metric(value, &cells);
		if (*metric->unit && isfinite(value)) {
			text_add(&cells, " ");
			text_add_printable(&cells, metric->unit);
		}
		text_add(&cells, "\t");
		text_add_printable(&cells, metric->name);
		text_add(&cells, "\n");
	}
	columns_write(&cells, out);
}

/* One table of rows, with the columns that say something in it. */
struct listing {
	struct stat_report *report;
	enum split split;
	bool has_event[TABLE_EVENTS_MAX];
	bool has_switches;
	struct text cells;
};

static void write_numbers(struct listing *listing, const struct share *share,
			  bool is_row)
{
	const struct stat_report *report = listing->report;
	const struct breakdown *breakdown = &report->breakdown;
	uint64_t total = breakdown->total.counts[breakdown->sort_event];
	uint64_t time = listing->split == BY_INTERVAL && is_row
				? share->key - share->start
				: report->table->elapsed_ns;
	struct text *out = &listing->cells;

	if (total && breakdown_knows(breakdown, share, breakdown->sort_event))
		text_add_real(
			out, "%.1f%%",
			100.0 * (double)share->counts[breakdown->sort_event] /
				(double)total);
	for (size_t i = 0; i < report->table->event_count; i++)
		if (listing->has_event[i]) {
			text_add(out, "\t");
			write_count(report, share, i, out);
		}
	array_each (metric, &report->shown) {
		text_add(out, "\t");
		write_metric(stat_metrics_value(report, *metric, share, time),
			     out);
	}
	text_add(out, listing->has_switches ? "\t" : "");
	if (listing->has_switches && is_row)
		pmu_write_number(share->switches, out);
	text_add(out, "\t");
}

static void write_coroutine(struct view *view, const struct share *share,
			    struct text *out)
{
	struct user_frame work = { 0 };

	if (share->key)
		text_add_hex(out, share->key);
	else
		text_printf(out, "%" PRIu64 " more of", share->number);
	text_add(out, " ");
	pmu_write_start(view, share->kind, share->start, out);
	if (!share->coro) {
		text_add(out, ", ended");
		return;
	}
	text_printf(out, ", id %zu, %s",
		    snapshot_id(view->snapshot, share->coro),
		    coro_state_name(share->coro->state) ?: "unknown state");
	work = user_frame_find(share->coro->stack);
	if (work.site && share->kind != CORO_IDLE) {
		text_add(out, " in ");
		frames_write_place(work.site, work.place, out);
	}
	describe_identity(share->identity, out);
}

static void write_label(struct listing *listing, const struct share *share)
{
	struct view *view = listing->report->view;
	struct text *out = &listing->cells;

	if (listing->split == BY_COROUTINE) {
		write_coroutine(view, share, out);
	} else if (listing->split == BY_START) {
		pmu_write_start(view, share->kind, share->start, out);
		text_printf(out, ", %" PRIu64 " coroutine%s", share->number,
			    plural(share->number));
	} else if (listing->split == BY_INTERVAL) {
		text_add_real(out, "%.3f s", stat_report_seconds(share->key));
	} else {
		text_add_decimal(out, share->key);
	}
	text_add(out, "\n");
}

static void write_titles(struct listing *listing)
{
	static const char *const titles[] = { "coroutine", "start function",
					      "thread", "CPU", "until" };
	const struct stat_report *report = listing->report;
	struct text *out = &listing->cells;

	text_add(out, "share");
	for (size_t i = 0; i < report->table->event_count; i++) {
		const struct table_event *event = &report->table->events[i];

		listing->has_event[i] = breakdown_has_count(event) &&
					(listing->split >= BY_CPU ||
					 !(event->flags & EVENT_OF_DEVICE));
		if (listing->has_event[i]) {
			text_add(out, "\t");
			text_add_printable(out, event->name);
		}
	}
	array_each (metric, &report->shown) {
		text_add(out, "\t");
		text_add_printable(out, ((struct metric *)*metric)->name);
	}
	text_printf(out, "%s\t%s\n", listing->has_switches ? "\tswitches" : "",
		    titles[listing->split]);
}

static bool is_zero(const struct listing *listing, const struct share *share)
{
	for (size_t i = 0; i < TABLE_EVENTS_MAX; i++)
		if (listing->has_event[i] && share->counts[i])
			return false;
	return true;
}

static void write_split(struct stat_report *report, enum split split,
			struct text *out)
{
	const struct shares *shares = &report->breakdown.by[split];
	uint64_t limit = split <= BY_THREAD ? report->limit : UINT64_MAX;
	struct share others = { 0 };
	struct listing listing = {
		.report = report,
		.split = split,
		.has_switches = split <= BY_START &&
				(report->table->flags & TABLE_EXACT),
	};

	write_titles(&listing);
	for (size_t at = 0; at < shares->list.count; at++) {
		const struct share *share = &shares->list.items[at];

		if (at >= limit) {
			breakdown_add(&others, share);
			continue;
		}
		write_numbers(&listing, share, true);
		write_label(&listing, share);
	}
	if (shares->list.count > limit) {
		write_numbers(&listing, &others, true);
		text_printf(&listing.cells,
			    "%" PRIu64 " more row%s; see --limit%s\n",
			    shares->list.count - limit,
			    plural(shares->list.count - limit),
			    split == BY_COROUTINE ? " and --by start" : "");
	}
	if (!is_zero(&listing, &shares->unattributed)) {
		write_numbers(&listing, &shares->unattributed, false);
		text_add(&listing.cells, "unattributed\n");
	}
	if (shares->list.count || !is_zero(&listing, &shares->unattributed)) {
		text_add(out, "\n");
		columns_write(&listing.cells, out);
	}
	text_fini(&listing.cells);
}

bool stat_text_write(struct stat_report *report, struct error *err)
{
	struct request *request = report->request;

	write_heading(report, request->text);
	write_totals(report, request->text);
	write_split(report, report->by, request->text);
	if (report->breakdown.by[BY_INTERVAL].list.count)
		write_split(report, BY_INTERVAL, request->text);
	return output_flow(&request->output, err);
}
