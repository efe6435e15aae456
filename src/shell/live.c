#include "shell/live.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/worker.h"
#include "coro/backtrace.h"
#include "shell/tracer.h"
#include "target/debug_files.h"
#include "target/frozen.h"
#include "target/loaded.h"
#include "target/process.h"

static struct tracer held;

/* What the rehearsal has learnt, which outlives the attaching. */
static struct runtime learnt;

struct stop {
	struct target *target;
	bool copies;
	struct error *err;
	bool ok;
};

/* Read what the command will, beyond what the snapshot has. */
static bool touch(struct snapshot *snapshot, bool rehearsing, struct error *err)
{
	enum {
		ARGUMENT_SIZE = 256
	};
	struct target *target = snapshot->runtime.target;

	if (target->reach == REACH_STATES)
		return true;
	array_each (coro, &snapshot->coros) {
		struct coro_stack stack;

		if (rehearsing && coro->arg >= TARGET_BLOCK_SIZE)
			target_focus(target, coro->arg,
				     coro->arg + ARGUMENT_SIZE);
		if (!coro->on_cpu &&
		    coro_read_stack(&snapshot->runtime, coro, &stack) &&
		    stack_holds(&stack.bounds, coro->sp)) {
			if (!rehearsing ||
			    coro->address - coro->sp > TARGET_FOCUS_MAX / 2)
				target_touch(target, coro->sp, coro->address);
		} else if (!backtrace_take(snapshot, coro, err)) {
			return false;
		}
	}
	return true;
}

/* Its failures and warnings will be the command's own, if they last. */
static void look(struct target *target, bool rehearsing)
{
	struct caveats *real = target->caveats;
	struct caveats dropped = { 0 };
	struct snapshot snapshot;
	struct error ignored;
	unsigned detail = target->reach == REACH_STATES ? 0 : SNAPSHOT_WAITS;

	target->caveats = &dropped;
	target->moving = rehearsing;
	if (snapshot_init(
		    &snapshot, target,
		    detail | (rehearsing ? SNAPSHOT_HASTY : SNAPSHOT_CHECK),
		    &ignored) &&
	    touch(&snapshot, rehearsing, &ignored))
		runtime_keep(&learnt, &snapshot.runtime);
	if (!rehearsing)
		live_release();
	target->caveats = real;
	target->moving = false;
	snapshot_fini(&snapshot);
	caveats_fini(&dropped);
}

static void *run_stop(void *argument)
{
	struct stop *stop = argument;

	stop->ok = tracer_stop(&held, stop->target, stop->err);
	if (stop->ok && stop->copies) {
		frozen_take(stop->target);
		look(stop->target, false);
	}
	live_release();
	return NULL;
}

/* On a thread of its own, whose exit lets go of one that never stopped. */
static bool stop_briefly(struct target *target, bool copies, struct error *err)
{
	struct stop stop = { target, copies, err, false };
	pthread_t thread;

	if (!worker_start(&thread, run_stop, &stop, err))
		return false;
	pthread_join(thread, NULL);
	return stop.ok;
}

static bool freeze(struct target *target, struct error *err)
{
	/* Thread-local schedulers are found by the registers. */
	if (!stop_briefly(target, false, err) || !frozen_install(target, err))
		return false;
	look(target, true);
	if (!interrupt_check(err) || !frozen_prepare(target, err) ||
	    !stop_briefly(target, true, err))
		return false;
	frozen_seal(target);
	target->runs_on = true;
	return true;
}

static void warn_of_strays(const struct target *target)
{
	array_each (thread, &target->threads)
		if (!regs_has(&thread->regs, target->arch->fp))
			caveats_warn(target->caveats,
				     "thread %d did not stop, as in "
				     "uninterruptible sleep, "
				     "so its registers are not all known",
				     thread->tid);
}

bool live_attach(struct target *target, int pid, bool may_stop,
		 struct error *err)
{
	runtime_fini(&learnt);
	held.pid = pid;
	may_stop &= target->reach != REACH_FILES;
	if (!tracer_check(pid, may_stop, err) ||
	    !process_open(target, pid, err) || !loaded_add_rest(target, err) ||
	    !debug_files_add(target, err))
		return false;
	if (!may_stop) {
		array_each (thread, &target->threads)
			process_guess_registers(target, thread);
		target->moving = target->runs_on = true;
		target->stopped_at = clock_now();
		target->caveats->incomplete = true;
		caveats_warn(target->caveats,
			     "the process was not stopped, so the "
			     "answer may be inconsistent");
		return true;
	}
	if (target->reach == REACH_MEMORY) {
		look(target, true);
		target->known = NULL;
		target_forget(target);
		if (!tracer_stop(&held, target, err))
			return false;
	} else if (!freeze(target, err)) {
		return false;
	}
	warn_of_strays(target);
	return true;
}

bool live_is_holding(void)
{
	return held.threads.count;
}

void live_release(void)
{
	tracer_release(&held);
}
