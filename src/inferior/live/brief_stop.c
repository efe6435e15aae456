#include "inferior/live/brief_stop.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "inferior/debug_files.h"
#include "inferior/live/memory_copy.h"
#include "inferior/live/process.h"
#include "inferior/live/thread_stop.h"
#include "inferior/modules.h"

static struct thread_stop stopped;

static bool stop_again(const struct target *target,
		       void (*during)(void *context), void *context)
{
	return thread_stop_aside(&stopped, target, during, context);
}

struct copy_job {
	struct target *target;
	brief_stop_reader *reader;
};

static void take_copy(void *context)
{
	const struct copy_job *job = context;

	memory_copy_take(job->target);
	job->reader(job->target, false);
}

static bool stop_and_copy(struct target *target, brief_stop_reader *reader,
			  struct error *err)
{
	/* The dry run needs registers, to find thread-local variables. */
	if (!thread_stop_briefly(&stopped, target, NULL, NULL, err) ||
	    !memory_copy_install(target, err))
		return false;
	reader(target, true);
	if (!interrupt_check(err) || !memory_copy_prepare(target, err) ||
	    !thread_stop_briefly(&stopped, target, take_copy,
				 &(struct copy_job){ target, reader }, err))
		return false;
	memory_copy_seal(target);
	target->running_now = true;
	target->while_stopped = stop_again;
	return true;
}

static void leave_running(struct target *target)
{
	array_each (thread, &target->threads)
		process_guess_registers(target, thread);
	target->running_while_read = target->running_now = true;
	target->stopped_at = clock_now();
	target->warnings->incomplete = true;
	warnings_add(target->warnings, "the process was not stopped, so the "
				       "answer may be inconsistent");
}

static void warn_of_unstopped_threads(const struct target *target)
{
	array_each (thread, &target->threads)
		if (!regs_has(&thread->regs, target->arch->fp))
			warnings_add(target->warnings,
				     "thread %d did not stop (it may be in "
				     "uninterruptible sleep), so some of its "
				     "registers are unknown",
				     thread->tid);
}

bool brief_stop_attach(struct target *target, int pid, bool may_stop,
		       brief_stop_reader *reader, struct error *err)
{
	stopped.pid = pid;
	may_stop &= target->stop_scope != STOP_SCOPE_FILES;
	if (!thread_stop_check(
		    pid, may_stop && target->stop_scope != STOP_SCOPE_WATCH,
		    err) ||
	    !process_open(target, pid, err) ||
	    !modules_add_missing(target, err) || !debug_files_add(target, err))
		return false;
	if (target->stop_scope == STOP_SCOPE_WATCH) {
		target->while_stopped = may_stop ? stop_again : NULL;
		return true;
	}
	if (!may_stop) {
		leave_running(target);
		return true;
	}
	if (target->stop_scope == STOP_SCOPE_MEMORY) {
		reader(target, true);
		target_clear_cache(target);
		if (!thread_stop_all(&stopped, target, err))
			return false;
	} else if (!stop_and_copy(target, reader, err)) {
		return false;
	}
	warn_of_unstopped_threads(target);
	return true;
}

bool brief_stop_is_active(void)
{
	return stopped.threads.count;
}

void brief_stop_release(void)
{
	thread_stop_release(&stopped);
}
