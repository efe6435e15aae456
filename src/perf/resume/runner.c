#include "perf/resume/runner.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "inferior/live/proc_status.h"
#include "inferior/live/tasks.h"
#include "perf/resume/quit_signals.h"
#include "perf/resume/write_memory.h"

#include <errno.h>
#include <sys/ptrace.h>

enum {
	/* In si_code, for a stop at a system call. */
	TRAP_OF_SYSCALL = SIGTRAP | 0x80,

	/*
	 * GDB hides a SIGSTOP that it expects, so a delivery needs a timeout.
	 */
	DELIVERY_MS = 20,
	DELIVERY_TRIES = 10,
};

static bool read_signal(int tid, siginfo_t *out)
{
	return ptrace(PTRACE_GETSIGINFO, tid, NULL, out) == 0;
}

bool runner_may_run(const struct target *target, struct error *err)
{
	static const int fatal[] = { SIGSEGV, SIGBUS,  SIGILL,
				     SIGFPE,  SIGABRT, SIGSYS };

	if (target->is_served)
		return error_set(
			err,
			"it must run the program itself, which it cannot do through `serve`; use `detach`, and then `attach` or the shell tool");
	array_each (thread, &target->threads) {
		siginfo_t info;

		for (size_t i = 0;
		     i < COUNT_OF(fatal) && read_signal(thread->tid, &info);
		     i++)
			if (info.si_signo == fatal[i])
				return error_set(
					err,
					"thread %d has stopped with \"%s\", so "
					"resuming the program could kill it",
					thread->tid, strsignal(fatal[i]));
	}
	return true;
}

bool runner_begin(struct runner *runner, const struct run_control *control,
		  const struct target *target, struct error *err)
{
	*runner = (struct runner){
		.pid = target->pid,
		.memory = poke_open(target, err),
	};
	if (runner->memory < 0)
		return false;
	if (control->begin(&runner->breakpoints, err)) {
		runner->control = control;
		if (guard_start(&runner->guard, runner->pid, runner->memory,
				&runner->breakpoints, err))
			return true;
		runner_end(runner);
		return false;
	}
	array_fini(&runner->breakpoints.list);
	close(runner->memory);
	return false;
}

/*
 * GDB has an internal breakpoint in the dynamic loader. If GDB died just as a
 * thread hit it, the SIGTRAP would kill the program before the guard could act.
 * So remove it, unless the user's breakpoints need GDB to see libraries load.
 */
static bool update_breakpoints(struct runner *runner, struct error *err)
{
	bool pins = runner->breakpoints_suspended ||
		    !runner->breakpoints.user_has_enabled;

	if (pins != runner->pinned &&
	    !runner->control->pin_breakpoints(pins, err))
		return false;
	runner->pinned = pins;
	if (pins)
		breakpoints_remove(&runner->breakpoints, runner->memory, false);
	return true;
}

bool runner_suspend_breakpoints(struct runner *runner, bool suspended,
				struct error *err)
{
	runner->breakpoints_suspended = suspended;
	if (suspended)
		return runner->control->disable_breakpoints(true, err) &&
		       update_breakpoints(runner, err);

	bool ok = update_breakpoints(runner, err);

	return runner->control->disable_breakpoints(false, err) && ok;
}

/* Whether the timer or the debugger sent it. In a container our pid is 0. */
static bool is_our_stop(const siginfo_t *info)
{
	return info->si_code == SI_TKILL &&
	       (!info->si_pid || info->si_pid == getpid());
}

/* The caller must pass the SIGSTOP on, so that it outlives us if we die. */
static void note_job_stop(struct runner *runner)
{
	guard_note_job_stop(&runner->guard);
	runner->job_stopped = true;
}

/*
 * Set RUNNER's stop from the signal that stopped its thread. Return whether the
 * run is over. If it is not, *PASS is the signal to resume with, or 0.
 */
static bool classify(struct runner *runner, const struct stop_timer *timer,
		     int *pass)
{
	siginfo_t info;

	*pass = 0;
	if (!read_signal(runner->tid, &info)) {
		/* EINVAL means that the thread is in a group-stop. */
		runner->stop = errno == EINVAL ? STOP_JOB : STOP_THREAD_GONE;
		return runner->stop != STOP_JOB || runner->job_stopped;
	}
	switch (info.si_signo) {
	case SIGSTOP:
		runner->stop = STOP_TIME;
		if (is_our_stop(&info))
			return stop_timer_has_fired(timer);

		note_job_stop(runner);
		*pass = SIGSTOP;
		return false;
	case SIGINT:
		/* After `run`, the terminal sends Ctrl-C to the program. */
		runner->stop = STOP_INTERRUPT;
		*pass = info.si_code == SI_KERNEL || info.si_pid == getpid()
				? 0
				: SIGINT;
		return !*pass;
	case SIGTRAP:
		runner->stop = info.si_code == TRAP_OF_SYSCALL ? STOP_SYSCALL
							       : STOP_TRAP;
		return true;
	default:
		runner->stop = STOP_SIGNAL;
		return true;
	}
}

/*
 * While the debugger stops all threads, it assumes that any SIGSTOP is its own,
 * and discards it. Return a thread at which it discarded someone else's, or 0.
 * The SIGSTOP of an attach or of a new thread has no sender, and is ignored.
 */
static int find_discarded_stop(const struct runner *runner, int only_tid)
{
	CLEANUP(tasks_fini) struct tasks tasks = { 0 };
	siginfo_t info;

	tasks_list(&tasks, runner->pid, IGNORE_ERROR);
	array_each (tid, &tasks)
		if ((!only_tid || *tid == only_tid) &&
		    read_signal(*tid, &info) && info.si_signo == SIGSTOP &&
		    info.si_code <= 0 && info.si_pid && !is_our_stop(&info))
			return *tid;
	return 0;
}

/*
 * Resume, passing SIGNAL to TIMER's thread, until a stop ends the run. Return
 * early if the debugger discards a SIGSTOP: *DISCARDED is then that thread.
 */
static bool run_to_stop(struct runner *runner, const struct stop_timer *timer,
			int signal, int *discarded, struct error *err)
{
	const struct run_control *control = runner->control;
	bool ends = false;

	while (!ends && !*discarded) {
		runner->tid = timer->tid;
		if (!control->resume(&runner->tid, timer->tid != 0, signal,
				     err))
			return false;
		runner->exited = !runner->tid;
		runner->stop = STOP_EXITED;
		if (runner->exited)
			return true;
		ends = classify(runner, timer, &signal);
		if (signal)
			continue;
		if ((runner->stop == STOP_TIME || runner->stop == STOP_JOB) &&
		    !control->drop_signal(err))
			return false;
		*discarded = find_discarded_stop(runner, timer->tid);
	}
	return true;
}

/* The same, with TIMER running meanwhile. */
static bool run_once(struct runner *runner, struct stop_timer *timer,
		     int signal, int *discarded, struct error *err)
{
	*discarded = 0;
	timer->pid = runner->pid;
	runner->has_run = true;
	if (!stop_timer_start(timer, err))
		return false;

	bool ok = run_to_stop(runner, timer, signal, discarded, err);

	stop_timer_stop(timer);

	/*
	 * Consume Ctrl-C: it ends the window, but must not abort the cleanup.
	 */
	if (timer->interrupted && runner->stop < STOP_INTERRUPT)
		runner->stop = STOP_INTERRUPT;
	runner->interrupted |= interrupt_pending || timer->interrupted ||
			       runner->stop == STOP_INTERRUPT;
	interrupt_pending = false;
	return ok;
}

/*
 * Run only thread TID, briefly, so that it receives SIGNAL or a pending
 * SIGSTOP. An earlier stop of higher priority stays the reported one.
 */
static bool deliver(struct runner *runner, int tid, int signal, int *discarded,
		    struct error *err)
{
	struct stop_timer timer = { .tid = tid,
				    .after_ns = DELIVERY_MS * MILLISECOND,
				    .fired = true };
	enum stop earlier_stop = runner->stop;
	int earlier_tid = runner->tid;

	if (!run_once(runner, &timer, signal, discarded, err))
		return false;
	if (earlier_stop > runner->stop) {
		runner->stop = earlier_stop;
		runner->tid = earlier_tid;
	}
	return true;
}

/* Send again each SIGSTOP that the debugger discarded, starting with TID's. */
static bool resend_discarded(struct runner *runner, int tid, struct error *err)
{
	while (tid) {
		note_job_stop(runner);
		if (!deliver(runner, tid, SIGSTOP, &tid, err))
			return false;
	}
	return true;
}

bool runner_run(struct runner *runner, int tid, struct stop_timer timer,
		struct error *err)
{
	int discarded;

	timer.tid = tid;
	return update_breakpoints(runner, err) &&
	       run_once(runner, &timer, 0, &discarded, err) &&
	       resend_discarded(runner, discarded, err);
}

/*
 * Whether thread TID still has a SIGSTOP pending, and may be resumed to receive
 * it. It may not if it is at a crash, or at a breakpoint that the user has not
 * seen.
 */
static bool has_pending_stop(const struct runner *runner, int tid)
{
	siginfo_t info;

	if (!proc_status_has(tid, "SigPnd", SIGSTOP))
		return false;
	return !read_signal(tid, &info) || info.si_signo == SIGSTOP ||
	       info.si_signo == SIGINT ||
	       (info.si_signo == SIGTRAP &&
		(info.si_code == TRAP_OF_SYSCALL || tid == runner->kept_tid));
}

/*
 * Consume every pending SIGSTOP. After a detach it would freeze the program, or
 * GDB would cancel it with SIGCONT, which also undoes someone else's SIGSTOP.
 */
static void consume_pending_stops(struct runner *runner)
{
	CLEANUP(tasks_fini) struct tasks tasks = { 0 };
	int discarded;

	tasks_list(&tasks, runner->pid, IGNORE_ERROR);
	array_each (tid, &tasks)
		for (int i = 0;
		     i < DELIVERY_TRIES && has_pending_stop(runner, *tid); i++)
			if (!deliver(runner, *tid, 0, &discarded,
				     IGNORE_ERROR) ||
			    !resend_discarded(runner, discarded, IGNORE_ERROR))
				return;
}

/* The guard stops last, once nothing is left for it to undo. */
void runner_end(struct runner *runner)
{
	if (!runner->control)
		return;
	if (runner->has_run && !runner->exited)
		consume_pending_stops(runner);
	runner->control->end(runner->kept_tid);
	runner->control = NULL;
	guard_stop(&runner->guard);
	array_fini(&runner->breakpoints.list);
	close(runner->memory);
}

void runner_keep_stop(struct runner *runner)
{
	runner->control->show_output(true);
	runner->kept_tid = runner->tid;
}

void runner_show_stop(struct runner *runner)
{
	if (runner->stop >= STOP_TRAP || runner->stop == STOP_SYSCALL)
		runner_keep_stop(runner);
	else
		runner->control->show_output(false);
}

const char *runner_why_early(const struct runner *runner)
{
	if (runner->exited)
		return "the program exited";
	if (runner->stop == STOP_TRAP || runner->stop == STOP_SYSCALL)
		return "a breakpoint was hit";
	if (runner->stop == STOP_SIGNAL || runner->job_stopped)
		return "a signal stopped the program";
	if (quit_is_pending())
		return "GDB was told to quit";
	return runner->interrupted ? "Ctrl-C" : NULL;
}
