#include "perf/inject/safe_point.h"

#include "base/clock.h"
#include "inferior/live/process.h"
#include "inferior/live/tasks.h"
#include "perf/inject/call_stub.h"
#include "perf/inject/libc.h"

enum {
	PATIENCE_MS = 500,
	/* A wait that has begun is cut short after this long. */
	RUN_MS = 10,
	/* For the stub's frame, and for a signal handler below it. */
	STACK_NEEDED = 16 << 10,
};

static bool is_idle_stack(const struct runtime *runtime,
			  const struct scheduler *scheduler, uint64_t sp)
{
	struct coro_stack stack;
	struct coro idle;

	return coro_read(runtime, scheduler->idle, &idle) &&
	       coro_read_stack(runtime, &idle, &stack) &&
	       stack_holds(&stack.bounds, sp) &&
	       stack_holds(&stack.bounds, sp - STACK_NEEDED);
}

static int find_idle_thread(const struct runtime *runtime)
{
	array_each (scheduler, &runtime->schedulers) {
		struct thread_position place;

		if (scheduler->thread &&
		    stub_read_position(scheduler->thread->tid, &place) &&
		    place.waited && is_idle_stack(runtime, scheduler, place.sp))
			return scheduler->thread->tid;
	}
	return 0;
}

/* These hold a lock of the loader's while they call the program's code. */
static bool holds_loader(const struct site *site)
{
	return libc_is_loader(site->module) ||
	       site_is_in(site, "dl_iterate_phdr") ||
	       site_is_in(site, "__dl_iterate_phdr");
}

static bool is_in_loader(struct snapshot *snapshot, int tid)
{
	CLEANUP(trace_fini) struct trace trace = { 0 };
	struct os_thread thread = { .tid = tid };

	if (process_read_registers(snapshot->runtime.target, &thread))
		snapshot_unwind_thread(snapshot, &thread, &trace);
	array_each (frame, &trace.frames)
		if (holds_loader(frame->site))
			return true;
	return false;
}

/* Our dlopen would wait for that thread, and the scheduler with it. */
static bool check_loader(struct snapshot *snapshot, int caller,
			 struct error *err)
{
	CLEANUP(tasks_fini) struct tasks tasks = { 0 };
	struct target *target = snapshot->runtime.target;

	if (!tasks_list(&tasks, target->pid, err))
		return false;
	target_clear_cache(target);
	array_each (tid, &tasks)
		if (*tid != caller && is_in_loader(snapshot, *tid))
			return error_set(err,
					 "thread %d stays inside the dynamic "
					 "loader, whose lock dlopen needs",
					 *tid);
	return true;
}

static bool run_a_little(struct runner *runner, struct error *err)
{
	if (!runner_run(runner, 0,
			(struct stop_timer){ .after_ns = RUN_MS * MILLISECOND },
			err))
		return false;
	if (runner->stop == STOP_INTERRUPT)
		return error_set(err, "Ctrl-C came before a safe point");
	if (runner->stop < STOP_TRAP)
		return true;
	runner_keep_stop(runner);
	return error_set(err, "the program %s before it reached a safe point",
			 runner->exited ? "exited" : "stopped");
}

bool safe_point_reach(struct runner *runner, struct snapshot *snapshot,
		      int *tid, struct error *err)
{
	const struct run_control *control = runner->control;
	uint64_t deadline = 0;
	struct error why;

	error_set(&why,
		  "the program reached no safe point in %d ms, as when a "
		  "coroutine never yields",
		  PATIENCE_MS);
	while (!(*tid = find_idle_thread(&snapshot->runtime)) ||
	       !check_loader(snapshot, *tid, &why)) {
		if (deadline && clock_now() > deadline) {
			*err = why;
			return false;
		}
		if (!deadline &&
		    !control->catch_syscalls(call_stub.waits,
					     call_stub.wait_count, err))
			return false;
		deadline = deadline ?: clock_now() + PATIENCE_MS * MILLISECOND;
		if (!run_a_little(runner, err))
			return false;
	}
	return true;
}
