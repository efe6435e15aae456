/* An interval of st_top as text, for its tables and for its screen. */
#include "commands/coro/coro_table.h"
#include "commands/coro/describe.h"
#include "commands/watch/top.h"

enum { SCHEDULERS_SHOWN_MAX = 8 };

static void write_scheduler(const struct watched_scheduler *scheduler,
			    struct text *out)
{
	enum { BAR_WIDTH = 20 };
	double busy = top_percent(scheduler->load.busy, scheduler->load.looks);

	text_printf(out, "thread %-7d [%-*.*s]", scheduler->tid, BAR_WIDTH,
		    (int)(busy * BAR_WIDTH / 100 + 0.5),
		    "||||||||||||||||||||");
	text_add_real(out, " %5.1f%% busy, ", busy);
	text_add_real(out, "lag up to %.1f ms\n",
		      (double)scheduler->load.lag_ns / 1e6);
}

void top_write_summary(const struct top *top, unsigned width, struct text *out)
{
	const struct request *request = top->watching.request;
	const struct module *program = target_program(request->target);
	const struct watch *watch = &top->watching.watch;
	AUTO_TEXT struct text lines = { 0 };
	const char *separator = ": ";

	text_add_between(&lines, "", program ? path_name(program->path) : NULL,
			 ", ");
	text_printf(&lines, "process %d, ", request->target->pid);
	text_add_real(&lines, "the last %.1f s",
		      (double)top->duration_ns / 1e9);
	if (top->ended_percent >= 0.05)
		text_add_real(&lines, "; %.1f%% in coroutines that have ended",
			      top->ended_percent);
	text_add(&lines, "\n");
	for (size_t i = 0;
	     i < MIN(watch->schedulers.count, SCHEDULERS_SHOWN_MAX); i++)
		write_scheduler(&watch->schedulers.items[i], &lines);
	if (watch->schedulers.count > SCHEDULERS_SHOWN_MAX)
		text_printf(&lines, "%zu more schedulers are in --json\n",
			    watch->schedulers.count - SCHEDULERS_SHOWN_MAX);
	text_printf(&lines, "%zu coroutines", request->snapshot.coros.count);
	for (enum coro_state state = 0; state <= CORO_STATE_UNKNOWN; state++)
		if (top->states[state]) {
			text_printf(&lines, "%s%zu %s", separator,
				    top->states[state], describe_state(state));
			separator = ", ";
		}
	fit_lines_write(text_string(&lines), width, out);
}

static void write_group(const struct top_line *line, struct text *out)
{
	text_printf(out, "%zu\t", line->count);
	text_add_printable(out, line->key ?: "(none)");
	text_add(out, "\t");
	coro_table_write_who(&line->busiest->row, out);
}

void top_write_table(const struct top *top, size_t first, size_t count,
		     unsigned width, struct text *out)
{
	static const struct fit_column run = { "RUN%", true, STYLES };
	const struct fit_column of_coroutines[] = { run, CORO_TABLE_COLUMNS };
	const struct fit_column of_groups[] = {
		run,
		{ "COROUTINES", true, STYLES },
		{ top->grouping == TOP_BY_HANDLER ? "HANDLER" : "STREAM", false,
		  STYLES },
		{ "BUSIEST", false, STYLES }
	};
	bool is_grouped = top->grouping != TOP_BY_COROUTINE;
	AUTO_TEXT struct text cells = { 0 };

	for (size_t i = first; i < top->lines.count && i - first < count; i++) {
		const struct top_line *line = &top->lines.items[i];

		text_add_real(&cells, "%.1f\t", line->run_percent);
		if (is_grouped)
			write_group(line, &cells);
		else
			coro_table_write_cells(&line->busiest->row, &cells);
		text_add(&cells, "\n");
	}
	fit_table_write(is_grouped ? of_groups : of_coroutines,
			is_grouped ? COUNT_OF(of_groups)
				   : COUNT_OF(of_coroutines),
			&cells, width, out);
}
