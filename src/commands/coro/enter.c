#include "commands/coro/enter.h"

#include "coro/backtrace.h"

static bool explain_missing_program(const struct target *target,
				    struct error *err)
{
	const struct module *program = target_program(target);

	if (target->kind == TARGET_PROCESS)
		return error_set(err,
				 "GDB has not loaded the program that is "
				 "running; load it with `file /proc/%d/exe`",
				 target->pid);
	if (!program || !program->image->elf)
		return error_set(err,
				 "GDB has no program; load it with `file`");
	return error_set(err,
			 "GDB has not loaded the program at its address in the "
			 "target; load it with `symbol-file -o %#" PRIx64
			 " PROGRAM`",
			 program->bias);
}

static bool make_plan(struct snapshot *snapshot, const struct coro *coro,
		      struct switch_plan *plan, struct error *err)
{
	const struct os_thread *thread =
		snapshot_scheduler(snapshot, coro)->thread;
	CLEANUP(trace_fini) struct trace real = { 0 };

	if (!thread)
		return error_set(err, "its OS thread was not found");
	if (snapshot->runtime.target->debugger_lacks_program)
		return explain_missing_program(snapshot->runtime.target, err);
	*plan = (struct switch_plan){
		.coroutine = coro->address,
		.tid = thread->tid,
		.parked = backtrace_uses_context(snapshot, coro),
		.saved_at = coro_context_address(&snapshot->runtime, coro),
		.trace = &snapshot->trace,
		.cut_last = coro->trace_end == TRACE_AT_BASE,
	};
	if (!plan->parked)
		return true;
	if (!coro_read_context(&snapshot->runtime, coro, &plan->saved))
		return error_set(err, "its registers are missing");
	if (!snapshot_unwind_thread(snapshot, thread, &real))
		return error_no_memory(err);
	plan->real_top = real.frames.items[0];
	return true;
}

bool enter_coroutine(struct request *request, const struct coro *coro,
		     size_t *level, struct error *err)
{
	struct switch_plan plan;

	return make_plan(&request->snapshot, coro, &plan, err) &&
	       request->frontend->debugger->enter(request->target, &plan, level,
						  err);
}

struct handler enter_bind_handler(struct request *request,
				  const struct coro *coro)
{
	static bool is_bound; /* never unset a $handler that the user has set */
	struct identity who = identities_get(&request->identities, coro);
	struct handler handler = { 0 };

	if (who.handler)
		handler = (struct handler){ who.handler_class, who.handler };
	else if (who.arg_object)
		handler = (struct handler){ who.arg_class, who.arg_object };
	if (handler.class || is_bound)
		is_bound = request->frontend->debugger->bind(
			"handler", handler.class, handler.address);
	return is_bound ? handler : (struct handler){ 0 };
}
