/* pmu_stat's answer as text. */
#include "commands/coro/describe.h"
#include "commands/coro/frames.h"
#include "commands/perf/stat_report.h"
#include "output/columns.h"
#include "perf/window/planner.h"

#include <math.h>

static void write_heading(const struct stat_report *report, struct text *out)
{
	const struct table *table = report->table;

	text_add_real(out, "%.2f s", stat_report_seconds(table->elapsed_ns));
	text_printf(out, "%s in %s mode",
		    table->flags & TABLE_SYSTEM_WIDE ? " of the whole system"
						     : "",
		    stat_report_mode(table));
	if (table->flags & TABLE_TOO_FAST)
		text_add(out, " (it switches too often for exact mode)");
	else if (planner_why_inexact(table))
		text_printf(out, " (%s)", planner_why_inexact(table));
	if (report->why_outside) {
		text_add_between(out, ", collected from outside: ",
				 report->why_outside, "");
	} else {
		text_printf(out, ", by helper thread %" PRIu64,
			    table->helper_tid);
	}
	text_add_real(out, ".\nEstimated cost %.1f%% of a CPU",
		      stat_report_cost_percent(table));
	text_printf(out, "; %" PRIu64 " samples lost.\n\n", table->lost);
}

static void write_count(const struct table_event *event,
			const struct stat_row *row, size_t index,
			struct text *out)
{
	uint64_t count = row->share->counts[index];
	double value = row->values[index];

	if (isnan(value)) {
		text_add(out, "-");
	} else if (event->flags & EVENT_IS_CLOCK) {
		uint64_t hundredths = (count + 5000) / 10000;

		pmu_write_number(hundredths / 100, out);
		text_printf(out, ".%02u ms", (unsigned)(hundredths % 100));
	} else {
		if (value == (double)count)
			pmu_write_number(count, out);
		else
			text_add_real(out, "%.2f", value);
		text_add(out, *event->unit ? " " : "");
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

static void write_event(const struct stat_report *report,
			const struct stat_row *total, size_t index,
			struct text *out)
{
	const struct table_event *event = &report->table->events[index];
	struct event_status status = pmu_event_status(event, &report->events);
	bool some_cpus = report->table->flags & TABLE_SOME_CPUS;
	double percent = breakdown_running_percent(event);

	if (breakdown_has_count(event))
		write_count(event, total, index, out);
	else
		text_add(out, status.label);
	text_add_between(out, "\t", event->name, "");
	if (status.remedy) {
		text_add_between(out, ": ", status.remedy, "");
	} else if (!breakdown_has_count(event)) {
		text_add(
			out,
			some_cpus
				? ": it never ran, since the program did not use those CPUs"
				: ": its group never ran; it needs more "
				  "counters than are free, so split it");
	} else if (percent < 100) {
		text_add_real(out, " (ran %.1f%% of the time", percent);
		text_add(out, some_cpus ? ", on those CPUs)"
					: ", and is scaled up)");
	}
	text_add(out, "\n");
}

static void write_totals(const struct stat_report *report, struct text *out)
{
	struct stat_row total = stat_row_of(report, &report->breakdown.total);
	AUTO_TEXT struct text cells = { 0 };

	for (size_t i = 0; i < report->table->event_count; i++)
		write_event(report, &total, i, &cells);
	for (size_t i = 0; i < report->shown_count; i++) {
		const struct metric *metric = report->shown[i];

		write_metric(total.metrics[i], &cells);
		if (*metric->unit && isfinite(total.metrics[i]))
			text_add_between(&cells, " ", metric->unit, "");
		text_add_between(&cells, "\t", metric->name, "\n");
	}
	columns_write(&cells, out);
}

/* One table of rows. It leaves out the columns that would be empty. */
struct listing {
	struct stat_report *report;
	enum split split;
	bool has_event[TABLE_EVENTS_MAX];
	bool has_switches;
	struct text cells;
};

static void write_numbers(struct listing *listing, struct stat_row row)
{
	const struct stat_report *report = listing->report;
	const struct shares *shares = &report->breakdown.by[listing->split];
	size_t sort_event = report->breakdown.sort_event;
	uint64_t total = report->breakdown.total.counts[sort_event];
	struct text *out = &listing->cells;

	if (total && !isnan(row.values[sort_event]))
		text_add_real(out, "%.1f%%",
			      100.0 * (double)row.share->counts[sort_event] /
				      (double)total);
	for (size_t i = 0; i < report->table->event_count; i++)
		if (listing->has_event[i]) {
			text_add(out, "\t");
			write_count(&report->table->events[i], &row, i, out);
		}
	for (size_t i = 0; i < report->shown_count; i++) {
		text_add(out, "\t");
		write_metric(row.metrics[i], out);
	}
	text_add(out, listing->has_switches ? "\t" : "");
	if (listing->has_switches && row.share != &shares->unattributed)
		pmu_write_number(row.share->switches, out);
	text_add(out, "\t");
}

static void write_coroutine(const struct stat_row *row, struct text *out)
{
	const struct share *share = row->share;

	if (share->key)
		text_add_hex(out, share->key);
	else
		text_printf(out, "%" PRIu64 " more of", share->number);
	text_add(out, " ");
	pmu_write_start(row->start, out);
	if (!share->coro) {
		text_add(out, ", ended");
		return;
	}
	text_printf(out, ", id %zu, %s", row->id,
		    row->state ?: "unknown state");
	if (row->frame.site && share->kind != CORO_IDLE) {
		text_add(out, " in ");
		frames_write_place(row->frame.site, row->frame.place, out);
	}
	describe_identity(share->identity, out);
}

static void write_row(struct listing *listing, struct stat_row row)
{
	const struct share *share = row.share;
	struct text *out = &listing->cells;

	write_numbers(listing, row);
	if (listing->split == BY_COROUTINE) {
		write_coroutine(&row, out);
	} else if (listing->split <= BY_START) {
		if (listing->split == BY_START)
			pmu_write_start(row.start, out);
		else
			text_add_printable(out, share->handler ?: "(none)");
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
	static const char *const titles[] = { "coroutine", "handler",
					      "stream",	   "start function",
					      "thread",	   "CPU",
					      "until" };
	const struct stat_report *report = listing->report;
	struct text *out = &listing->cells;

	text_add(out, "share");
	for (size_t i = 0; i < report->table->event_count; i++) {
		const struct table_event *event = &report->table->events[i];

		listing->has_event[i] = breakdown_has_count(event) &&
					(listing->split >= BY_CPU ||
					 !(event->flags & EVENT_OF_DEVICE));
		if (listing->has_event[i])
			text_add_between(out, "\t", event->name, "");
	}
	for (size_t i = 0; i < report->shown_count; i++)
		text_add_between(out, "\t", report->shown[i]->name, "");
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

		if (at < limit)
			write_row(&listing, stat_row_of(report, share));
		else
			breakdown_add(&others, share);
	}
	if (shares->list.count > limit) {
		write_numbers(&listing, stat_row_of(report, &others));
		text_printf(&listing.cells,
			    "%" PRIu64 " more row%s; see --limit%s\n",
			    shares->list.count - limit,
			    plural(shares->list.count - limit),
			    split == BY_COROUTINE ? " and --by handler" : "");
	}
	if (split <= BY_START && report->breakdown.left_out.number) {
		write_numbers(&listing,
			      stat_row_of(report, &report->breakdown.left_out));
		text_add(&listing.cells,
			 "coroutines that the filters leave out\n");
	}
	if (!is_zero(&listing, &shares->unattributed)) {
		write_numbers(&listing,
			      stat_row_of(report, &shares->unattributed));
		text_add(&listing.cells, "unattributed\n");
	}
	if (shares->list.count || report->breakdown.left_out.number ||
	    !is_zero(&listing, &shares->unattributed)) {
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
