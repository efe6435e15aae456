#include "shell/read_ahead.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/worker.h"
#include "coro/backtrace.h"
#include "inferior/debug_files.h"
#include "inferior/live/memory_copy.h"
#include "inferior/live/process.h"
#include "inferior/live/thread_stop.h"
#include "inferior/modules.h"

static struct thread_stop held;

/* What the rehearsal has learnt, which outlives the attaching. */
static struct runtime learnt;

struct stop {
	struct target *target;
	void (*look)(void *context); /* may be NULL */
	void *context;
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

	if (target->stop_scope == STOP_SCOPE_STATES)
		return true;

	/* A zombie's argument is soon freed, and so are its partners'. */
	bool has_zombies = false;

	array_each (coro, &snapshot->coros)
		has_zombies |= coro->state == CORO_ZOMBIE;
	array_each (coro, &snapshot->coros) {
		struct coro_stack stack;

		if (rehearsing && coro->arg >= TARGET_BLOCK_SIZE)
			target_prefetch(target, coro->arg,
					coro->arg + ARGUMENT_SIZE);
		else if (has_zombies && coro->arg >= TARGET_BLOCK_SIZE)
			target_touch(target, coro->arg,
				     coro->arg + ARGUMENT_SIZE);
		if (!coro->on_cpu &&
		    coro_read_stack(&snapshot->runtime, coro, &stack) &&
		    stack_holds(&stack.bounds, coro->sp)) {
			if (!rehearsing ||
			    coro->address - coro->sp > TARGET_PREFETCH_MAX / 2)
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
	struct warnings *real = target->warnings;
	struct warnings dropped = { 0 };
	struct snapshot snapshot;
	struct error ignored;
	unsigned detail =
		target->stop_scope == STOP_SCOPE_STATES ? 0 : SNAPSHOT_WAITS;

	target->warnings = &dropped;
	target->running_while_read = rehearsing;
	detail |= rehearsing ? SNAPSHOT_HASTY : SNAPSHOT_CHECK;

	bool ok = snapshot_init(&snapshot, target, detail, &ignored);

	/* What looks damaged may be a coroutine that is newer than the search.
	 */
	if (ok && dropped.damage && snapshot.runtime.shapes_are_old) {
		learnt.searched = false;
		snapshot_fini(&snapshot);
		ok = snapshot_init(&snapshot, target, detail, &ignored);
	}
	if (ok && touch(&snapshot, rehearsing, &ignored))
		runtime_keep(&learnt, &snapshot.runtime);
	if (!rehearsing)
		live_release();
	target->warnings = real;
	target->running_while_read = false;
	snapshot_fini(&snapshot);
	warnings_fini(&dropped);
}

static void take_copy(void *target)
{
	memory_copy_take(target);
	look(target, false);
}

static void *run_stop(void *argument)
{
	struct stop *stop = argument;

	stop->ok = thread_stop_all(&held, stop->target, stop->err);
	if (stop->ok && stop->look)
		stop->look(stop->context);
	live_release();
	return NULL;
}

/* On a thread of its own, whose exit lets go of one that never stopped. */
static bool stop_briefly(struct stop stop)
{
	pthread_t thread;

	if (!worker_start(&thread, run_stop, &stop, stop.err))
		return false;
	pthread_join(thread, NULL);
	return stop.ok;
}

/* The command's target keeps the registers of the first stop. */
static bool while_stopped(const struct target *target,
			  void (*look_again)(void *context), void *context)
{
	struct error ignored;
	struct target *scratch = target_new(NULL, &ignored);

	if (!scratch)
		return false;
	scratch->pid = target->pid;
	scratch->arch = target->arch;
	scratch->big_endian = target->big_endian;

	bool ok = stop_briefly(
		(struct stop){ scratch, look_again, context, &ignored, false });

	target_free(scratch);
	return ok;
}

static bool freeze(struct target *target, struct error *err)
{
	/* Thread-local schedulers are found by the registers. */
	if (!stop_briefly((struct stop){ .target = target, .err = err }) ||
	    !memory_copy_install(target, err))
		return false;
	look(target, true);
	if (!interrupt_check(err) || !memory_copy_prepare(target, err) ||
	    !stop_briefly(
		    (struct stop){ target, take_copy, target, err, false }))
		return false;
	memory_copy_seal(target);
	target->running_now = true;
	target->while_stopped = while_stopped;
	return true;
}

static void warn_of_strays(const struct target *target)
{
	array_each (thread, &target->threads)
		if (!regs_has(&thread->regs, target->arch->fp))
			warnings_add(target->warnings,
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
	may_stop &= target->stop_scope != STOP_SCOPE_FILES;
	if (!thread_stop_check(pid, may_stop, err) ||
	    !process_open(target, pid, err) ||
	    !modules_add_missing(target, err) || !debug_files_add(target, err))
		return false;
	if (!may_stop) {
		array_each (thread, &target->threads)
			process_guess_registers(target, thread);
		target->running_while_read = target->running_now = true;
		target->stopped_at = clock_now();
		target->warnings->incomplete = true;
		warnings_add(target->warnings,
			     "the process was not stopped, so the "
			     "answer may be inconsistent");
		return true;
	}
	if (target->stop_scope == STOP_SCOPE_MEMORY) {
		look(target, true);
		target->known = NULL;
		target_clear_cache(target);
		if (!thread_stop_all(&held, target, err))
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
	thread_stop_release(&held);
}
