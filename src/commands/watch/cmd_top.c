/*
 * st_top: the load of each scheduler and the busiest coroutines, by interval.
 */
#include "base/clock.h"
#include "commands/coro/describe.h"
#include "commands/watch/top.h"

#include <stdio.h>

enum { ROWS_IN_TEXT = 20, COUNT_MAX = 1000000 };

static const uint64_t INTERVAL_MIN = 10 * MILLISECOND;

static void emit_schedulers(const struct watch *watch, struct emitter *to)
{
	emit_array(to, "schedulers");
	array_each (scheduler, &watch->schedulers) {
		const struct scheduler_load *load = &scheduler->load;

		emit_object(to, NULL);
		emit_integer(to, "tid", scheduler->tid);
		emit_real(to, "busy_percent",
			  load->looks ? top_percent(load->busy, load->looks)
				      : __builtin_nan(""));
		emit_integer_if(to, "lag_us", load->looks, load->lag_ns / 1000);
		emit_end(to);
	}
	emit_end(to);
}

/* Each interval says how long its own lists were. */
static size_t open_list(struct request *request, const char *key, size_t count,
			uint64_t limit)
{
	char before[32];

	snprintf(before, sizeof(before), "%s_before_limit", key);
	emit_integer(request->emitter, before, count);
	emit_array(request->emitter, key);
	request->limits.cut |= count > limit;
	return MIN(count, limit);
}

static void emit_interval(const struct top *top, uint64_t limit)
{
	struct request *request = top->watching.request;
	struct emitter *to = request->emitter;

	emit_object(to, NULL);
	emit_integer(to, "duration_us", top->duration_ns / 1000);
	emit_schedulers(&top->watching.watch, to);
	describe_emit_states(top->states, to);
	emit_real(to, "ended_percent", top->ended_percent);
	for (size_t i = 0, kept = open_list(request, "coroutines",
					    top->coroutines.count, limit);
	     i < kept; i++) {
		emit_object(to, NULL);
		emit_real(to, "run_percent",
			  top->coroutines.items[i].run_percent);
		coro_row_emit(&top->coroutines.items[i].row, to);
		emit_end(to);
	}
	emit_end(to);
	if (top->grouping != TOP_BY_COROUTINE) {
		for (size_t i = 0, kept = open_list(request, "groups",
						    top->lines.count, limit);
		     i < kept; i++) {
			emit_object(to, NULL);
			emit_string(to, "key", top->lines.items[i].key);
			emit_real(to, "run_percent",
				  top->lines.items[i].run_percent);
			emit_integer(to, "count", top->lines.items[i].count);
			emit_end(to);
		}
		emit_end(to);
	}
	emit_end(to);
}

static void write_interval(const struct top *top, uint64_t limit, bool is_first)
{
	struct request *request = top->watching.request;
	struct text *out = request->text;

	text_add(out, is_first ? "" : "\n");
	top_write_summary(top, request_width(request), out);
	if (top->lines.count)
		top_write_table(top, 0, limit, request_width(request), out);
	else
		text_add(out, top->filter.is_used
				      ? "No coroutine matches.\n"
				      : "No coroutine was seen running.\n");
	limit_write(MIN(top->lines.count, limit), top->lines.count, "row", out);
}

static bool show_tables(struct top *top, uint64_t count, uint64_t limit,
			struct error *err)
{
	struct watching *watching = &top->watching;
	struct request *request = watching->request;
	struct emitter *to = request->emitter;
	uint64_t shown = 0;

	if (to)
		emit_array(to, "intervals");
	for (; shown < count && !watching->why_ended; shown++) {
		uint64_t spent = clock_now() - top->began;

		if (!watching_run(watching,
				  top->interval_ns -
					  MIN(spent, top->interval_ns / 2),
				  err))
			return false;
		if (watching->runner.exited ||
		    watch_has_ended(&watching->watch))
			break;
		if (!top_refresh(top, err))
			return false;
		if (to)
			emit_interval(top, limit);
		else
			write_interval(top, limit, !shown);
		/* GDB's own messages must not land inside the JSON. */
		if (!(to ? output_flow : output_flush)(&request->output, err))
			return false;
	}
	watching_end(watching);
	if (to) {
		emit_end(to);
		emit_bool(to, "limited", request->limits.cut);
	}
	return shown ||
	       error_set(
		       err,
		       "the program exited before the first interval was over");
}

static bool run(struct request *request, struct error *err)
{
	const struct args *args = &request->args;
	CLEANUP(top_fini)
	struct top top = { .watching.request = request, .interval_ns = SECOND };
	uint64_t limit = request->emitter ? UINT64_MAX : ROWS_IN_TEXT;
	unsigned grouping = TOP_BY_COROUTINE;
	uint64_t count = 1;
	__auto_type show_top = request->frontend->show_top;

	if (!request_limit_operands(request, 0, err) ||
	    !args_time(args, "interval", &top.interval_ns, err) ||
	    !args_range(args, "count", 1, COUNT_MAX, &count, err) ||
	    !args_choice(args, "by", &grouping, err) ||
	    !args_limit(args, &limit, err) ||
	    !filter_init(&top.filter, args, err))
		return false;
	if (top.interval_ns < INTERVAL_MIN)
		return error_usage(err, "--interval is at least 10ms");
	top.grouping = grouping;
	top.fills =
		show_top && request_width(request) && !args_has(args, "count");
	if (!top_init(&top, err))
		return false;
	if (show_top && top.fills)
		return show_top(&top, err);
	request_use_colours(request);
	return show_tables(&top, count, limit, err);
}

static const struct choice groupings[] = {
	{ "coroutine", TOP_BY_COROUTINE },
	{ "handler", TOP_BY_HANDLER },
	{ "stream", TOP_BY_STREAM },
	{ 0 },
};

const struct command command_top = {
	.name = "st_top",
	.summary = "Show the load, and the busiest coroutines, as top does.",
	.description =
		"It watches the running program, loads nothing, and needs no perf events. RUN% is\n"
		"the share of the time in which a coroutine had its thread, on a CPU or blocked.\n"
		"The lag is the longest time for which a scheduler did not look for events. The\n"
		"shell tool fills a terminal, and lists its keys at the bottom. Elsewhere, or\n"
		"with --count, it prints a table for each interval.",
	.options =
		(const struct option[]){
			{ "interval", "DURATION",
			  "The time for each table; 1s by default." },
			{ "count", "N", "Print N tables; one by default." },
			{ "by", NULL, "Show one row for each of these.",
			  .choices = groupings },
			FILTER_OPTIONS,
			{ "limit", "N", "Show N rows, or all with -1." },
			{ 0 },
		},
	.run = run,
};
