/* nn_coroutines: count the coroutines by state. */
#include "commands/coro/describe.h"
#include "commands/gate.h"

struct count_row {
	size_t total;
	size_t by_state[CORO_STATE_UNKNOWN + 1];
};

static bool parse(const struct request *request, uint64_t *interval,
		  uint64_t *most, struct error *err)
{
	const struct args *args = &request->args;
	const char *max = args_value(args, "max");

	*interval = 0;
	*most = UINT64_MAX;
	if (!request_limit_operands(request, 1, err))
		return false;
	array_each (word, &args->words)
		if (!args_number(word->text, interval) || !*interval)
			return error_usage(
				err,
				"INTERVAL must be a whole number above 0, not \"%s\"",
				word->text);
	if (max && !args_number(max, most))
		return error_usage(
			err, "--max needs a whole number, not \"%s\"", max);
	return true;
}

/* srs.py prints these lines to show progress, and scripts may expect them. */
static bool write_progress(struct request *request, uint64_t interval,
			   struct error *err)
{
	const struct snapshot *snapshot = &request->snapshot;

	for (uint64_t n = interval; interval && n <= snapshot->coros.count;
	     n += interval) {
		text_printf(request->text,
			    "next is %#" PRIx64 ", total %" PRIu64 "\n",
			    snapshot->coros.items[n - 1].address, n);
		if (!output_flow(&request->output, err))
			return false;
	}
	return true;
}

static void write_row(const struct count_row *row, struct text *out)
{
	for (enum coro_state state = 0; state <= CORO_STATE_UNKNOWN; state++)
		if (row->by_state[state])
			text_printf(out, "%8zu %s\n", row->by_state[state],
				    describe_state(state));
	text_printf(out, "total coroutines: %zu\n", row->total);
}

static void emit_row(const struct count_row *row, struct emitter *to)
{
	emit_integer(to, "total", row->total);
	describe_emit_states(row->by_state, to);
}

static bool run(struct request *request, struct error *err)
{
	uint64_t interval;
	uint64_t most;

	if (!parse(request, &interval, &most, err) ||
	    !request_snapshot(request, 0, err))
		return false;

	struct count_row row = { .total = request->snapshot.coros.count };

	array_each (coro, &request->snapshot.coros)
		row.by_state[coro->state]++;
	if (request->emitter)
		emit_row(&row, request->emitter);
	else if (write_progress(request, interval, err))
		write_row(&row, request->text);
	else
		return false;
	if (row.total > most)
		return error_as(err, ERROR_CHECK,
				"%zu coroutines are more than --max %" PRIu64,
				row.total, most);
	return !args_has(&request->args, "max") ||
	       gate_pass(request, "max", err);
}

const struct command command_count = {
	.name = "nn_coroutines",
	.operands = "[INTERVAL]",
	.summary = "Count the coroutines, by state.",
	.description =
		"The last line is \"total coroutines: N\". The count covers every OS thread, and\n"
		"includes each scheduler's main and idle coroutines. With INTERVAL it also prints\n"
		"\"next is 0xADDRESS, total K\" for every INTERVAL-th coroutine.",
	.options =
		(const struct option[]){
			{ "max", "N",
			  "Answer, and then fail if there are more than N." },
			{ 0 },
		},
	.stop_scope = STOP_SCOPE_STATES,
	.run = run,
};
