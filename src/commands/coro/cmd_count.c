/* nn_coroutines. */
#include "commands/gate.h"

#include <inttypes.h>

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
			return error_usage(err,
					   "INTERVAL must be a whole number "
					   "above 0, not \"%s\"",
					   word->text);
	if (max && !args_number(max, most))
		return error_usage(
			err, "--max needs a whole number, not \"%s\"", max);
	return true;
}

static bool print(struct request *request, uint64_t interval,
		  const size_t *states, struct error *err)
{
	const struct snapshot *snapshot = &request->snapshot;
	size_t total = snapshot->coros.count;

	for (uint64_t n = interval; interval && n <= total; n += interval) {
		text_printf(request->text,
			    "next is %#" PRIx64 ", total %" PRIu64 "\n",
			    snapshot->coros.items[n - 1].address, n);
		if (!output_flow(&request->output, err))
			return false;
	}
	for (enum coro_state state = 0; state <= CORO_STATE_UNKNOWN; state++) {
		const char *name = coro_state_name(state);

		if (states[state])
			text_printf(request->text, "%8zu %s\n", states[state],
				    name ? name : "unknown state");
	}
	text_printf(request->text, "total coroutines: %zu\n", total);
	return true;
}

static bool run(struct request *request, struct error *err)
{
	struct emitter *to = request->emitter;
	size_t states[CORO_STATE_UNKNOWN + 1] = { 0 };
	uint64_t interval;
	uint64_t most;

	if (!parse(request, &interval, &most, err) ||
	    !request_snapshot(request, 0, err))
		return false;

	size_t total = request->snapshot.coros.count;

	array_each (coro, &request->snapshot.coros)
		states[coro->state]++;
	if (to) {
		emit(to, "total", EMIT_INTEGER, total);
		emit_object(to, "states");
		for (enum coro_state state = 0; state < CORO_STATE_UNKNOWN;
		     state++)
			emit(to, coro_state_name(state), EMIT_INTEGER,
			     states[state]);
		if (states[CORO_STATE_UNKNOWN])
			emit(to, "unknown", EMIT_INTEGER,
			     states[CORO_STATE_UNKNOWN]);
		emit_end(to);
	} else if (!print(request, interval, states, err)) {
		return false;
	}
	if (total > most)
		return error_as(err, ERROR_CHECK,
				"%zu coroutines are more than --max %" PRIu64,
				total, most);
	return !args_has(&request->args, "max") ||
	       gate_pass(request, "max", err);
}

const struct command command_count = {
	.name = "nn_coroutines",
	.operands = "[INTERVAL]",
	.summary = "Count the coroutines, by state.",
	.description = "The last line is \"total coroutines: N\". It counts "
		       "those of every OS thread,\n"
		       "with each scheduler's main and idle coroutines. With "
		       "INTERVAL it also prints\n"
		       "\"next is 0xADDRESS, total K\" for every INTERVAL-th "
		       "coroutine.",
	.options =
		(const struct option[]){
			{ "max", "N",
			  "Fail, after answering, if there are more than N.",
			  0 },
			{ 0 },
		},
	.stop_scope = STOP_SCOPE_STATES,
	.run = run,
};
