/* st_attach: connect GDB to a process through `stplugin serve`. */
#include "commands/coro/filter.h"
#include "inferior/live/process_name.h"

static bool run(struct request *request, struct error *err)
{
	const struct debugger *debugger = request->frontend->debugger;
	CLEANUP(filter_fini) struct filter filter = { 0 };

	if (!request->args.words.count)
		return error_usage(err, "give a process's number or name");
	if (!request_limit_operands(request, 1, err) ||
	    !filter_init(&filter, &request->args, err))
		return false;

	const char *named = request->args.words.items->text;
	uint64_t pid;

	if (!args_number(named, &pid) && !(pid = process_name_find(named, err)))
		return false;
	if (!pid || pid > INT32_MAX)
		return error_usage(err, "no process has the number %s", named);
	if (!debugger->leave(err) ||
	    !debugger->connect((int)pid, &request->args, err))
		return false;
	if (request->emitter)
		emit_integer(request->emitter, "pid", pid);
	return true;
}

const struct command command_attach = {
	.name = "st_attach",
	.operands = "PID",
	.summary = "Attach to a process, with each coroutine as a thread.",
	.description =
		"Then `info threads`, `thread N`, `break F thread N`, `next` and `finish` work on\n"
		"coroutines. It needs gdbserver. PID may be a name. It lists 1,000 coroutines\n"
		"unless you give --limit. The filters choose them, and `monitor filter` changes\n"
		"the choice. st_bt makes any other one a thread too.",
	.options = (const struct option[]){ FILTER_OPTIONS,
					    FILTER_ORDER_OPTIONS,
					    { 0 } },
	.needs_debugger = true,
	.run = run,
};
