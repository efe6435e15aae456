#include "pmu/safe_point.h"

#include "base/clock.h"
#include "base/util.h"
#include "pmu/machine.h"

enum {
	PCS_MAX = 16
};

/* A program that has just gone idle will resume nothing, so look again soon. */
static const unsigned waits_ms[] = { 10, 40, 150, 300 };

struct resumptions {
	uint64_t pcs[PCS_MAX];
	size_t count;
};

static bool is_among(const struct resumptions *known, uint64_t pc)
{
	for (size_t i = 0; i < known->count; i++)
		if (known->pcs[i] == pc)
			return true;
	return false;
}

/* A damaged context must not put a breakpoint just anywhere. */
static bool is_resumption(const struct runtime *runtime, uint64_t pc)
{
	const struct module *module = target_module_at(runtime->target, pc);
	struct symbol function;
	uint8_t opcode;

	return module && (!runtime->module || module == runtime->module) &&
	       (!module_symbol_at(module, pc, &function) ||
		runtime_owns_function(function.name)) &&
	       target_read_code(runtime->target, pc - 5, &opcode, 1) &&
	       opcode == 0xe8;
}

static struct resumptions find_resumptions(const struct snapshot *snapshot)
{
	struct resumptions found = { 0 };

	array_each (coro, &snapshot->coros)
		if (found.count < PCS_MAX && !is_among(&found, coro->pc) &&
		    is_resumption(&snapshot->runtime, coro->pc))
			found.pcs[found.count++] = coro->pc;
	return found;
}

static bool is_idle_stack(const struct runtime *runtime,
			  const struct scheduler *scheduler, uint64_t sp)
{
	struct coro_stack stack;
	struct coro idle;

	return coro_read(runtime, scheduler->idle, &idle) &&
	       coro_read_stack(runtime, &idle, &stack) &&
	       stack_holds(&stack.bounds, sp);
}

static int find_safe_thread(const struct runtime *runtime,
			    const struct resumptions *resumptions)
{
	array_each (scheduler, &runtime->schedulers) {
		struct machine_place place;

		if (scheduler->thread &&
		    machine_where(scheduler->thread->tid, &place) &&
		    (is_among(resumptions, place.pc) ||
		     (place.waiting &&
		      is_idle_stack(runtime, scheduler, place.sp))))
			return scheduler->thread->tid;
	}
	return 0;
}

static bool run_a_little(struct runner *runner,
			 const struct resumptions *resumptions, unsigned ms,
			 int *tid, struct error *err)
{
	struct machine_place place;

	if (!runner_run(runner, 0,
			(struct alarm){ .after_ns = ms * MILLISECOND }, err))
		return false;
	if (runner->stop == STOP_TRAP && machine_where(runner->tid, &place) &&
	    is_among(resumptions, place.pc))
		*tid = runner->tid;
	if (*tid || runner->stop <= STOP_HELPER)
		return true;
	if (runner->stop == STOP_INTERRUPT)
		return error_set(err, "Ctrl-C came before a safe point");
	runner_keep(runner);
	return error_set(err, "the program %s before it reached a safe point",
			 runner->exited ? "exited" : "stopped");
}

bool safe_point_reach(struct runner *runner, const struct snapshot *snapshot,
		      int *tid, struct error *err)
{
	const struct control *control = runner->control;
	struct resumptions resumptions = find_resumptions(snapshot);
	struct error later;
	unsigned waited = 0;

	*tid = find_safe_thread(&snapshot->runtime, &resumptions);
	if (*tid)
		return true;

	bool ok = control->break_at(resumptions.pcs, resumptions.count, err);

	for (size_t i = 0; ok && !*tid && i < COUNT_OF(waits_ms); i++) {
		ok = run_a_little(runner, &resumptions, waits_ms[i], tid, err);
		waited += waits_ms[i];
		if (ok && !*tid)
			*tid = find_safe_thread(&snapshot->runtime,
						&resumptions);
	}
	control->break_at(NULL, 0, &later);
	return ok &&
	       (*tid || error_set(err,
				  "the program reached no safe point in "
				  "%u ms, as when a coroutine never yields",
				  waited));
}
