#include "perf/resume/runner.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/util.h"
#include "inferior/live/proc_status.h"
#include "perf/resume/tasks.h"
#include "perf/resume/write_memory.h"

#include <errno.h>
#include <sys/ptrace.h>

enum {
	/* In si_code, for a stop at a system call. */
	TRAP_OF_SYSCALL = SIGTRAP | 0x80,

	/* GDB hides a SIGSTOP that it expects, and lets the thread run on. */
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

	array_each (thread, &target->threads) {
		siginfo_t info;

		for (size_t i = 0;
		     i < COUNT_OF(fatal) && read_signal(thread->tid, &info);
		     i++)
			if (info.si_signo == fatal[i])
				return error_set(
					err,
					"thread %d has stopped with \"%s\", so "
					"running the program on could end it",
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
	if (control->begin(&runner->traps, err)) {
		runner->control = control;
		if (guard_start(&runner->guard, runner->pid, runner->memory,
				&runner->traps, err))
			return true;
		runner_end(runner);
		return false;
	}
	array_fini(&runner->traps.list);
	close(runner->memory);
	return false;
}

/*
 * GDB has a breakpoint of its own in the dynamic loader. If it died while a
 * thread was there, that would end the program. So we take it out, unless the
 * user's breakpoints need GDB to know which libraries are loaded.
 */
static bool place_traps(struct runner *runner, struct error *err)
{
	bool pins = runner->muted || !runner->traps.user_has_some;

	if (pins != runner->pinned && !runner->control->pin_traps(pins, err))
		return false;
	runner->pinned = pins;
	if (pins)
		traps_lift(&runner->traps, runner->memory, false);
	return true;
}

bool runner_mute(struct runner *runner, bool muted, struct error *err)
{
	runner->muted = muted;
	if (muted)
		return runner->control->mute(true, err) &&
		       place_traps(runner, err);

	bool ok = place_traps(runner, err);

	return runner->control->mute(false, err) && ok;
}

/* The alarm's, or the debugger's. In a container, we show as 0. */
static bool is_our_stop(const siginfo_t *info)
{
	return info->si_code == SI_TKILL &&
	       (!info->si_pid || info->si_pid == getpid());
}

/* The signal is then passed on: only the kernel remembers it if we die. */
static void note_job_stop(struct runner *runner)
{
	guard_note_job_stop(&runner->guard);
	runner->job_stopped = true;
}

/*
 * Set RUNNER's stop from the signal that its thread has stopped with. False if
 * that is to end nothing; *PASS is then the signal to go on with, or 0.
 */
static bool classify(struct runner *runner, const struct stop_timer *alarm,
		     int *pass)
{
	siginfo_t info;

	*pass = 0;
	if (!read_signal(runner->tid, &info)) {
		/* EINVAL is a thread that joins the stop of its process. */
		runner->stop = errno == EINVAL ? STOP_JOB : STOP_THREAD_GONE;
		return runner->stop != STOP_JOB || runner->job_stopped;
	}
	switch (info.si_signo) {
	case SIGSTOP:
		runner->stop = STOP_TIME;
		if (is_our_stop(&info))
			return stop_timer_has_fired(alarm);

		note_job_stop(runner);
		*pass = SIGSTOP;
		return false;
	case SIGINT:
		/* After `run`, Ctrl-C on our terminal goes to the program. */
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
 * While the debugger stops the threads, it takes any SIGSTOP for its own, and
 * discards it. Return a thread that is at someone else's, or 0. Those that
 * stop a thread at an attach or at its start have no sender.
 */
static int find_swallowed_stop(const struct runner *runner, int only_tid)
{
	CLEANUP(tasks_fini) struct tasks tasks = { 0 };
	struct error ignored;
	siginfo_t info;

	tasks_list(&tasks, runner->pid, &ignored);
	array_each (tid, &tasks)
		if ((!only_tid || *tid == only_tid) &&
		    read_signal(*tid, &info) && info.si_signo == SIGSTOP &&
		    info.si_code <= 0 && info.si_pid && !is_our_stop(&info))
			return *tid;
	return 0;
}

/* SIGNAL goes to ALARM's thread. *SWALLOWED is as find_swallowed_stop gives. */
static bool run_to_stop(struct runner *runner, const struct stop_timer *alarm,
			int signal, int *swallowed, struct error *err)
{
	const struct run_control *control = runner->control;
	bool ends = false;

	while (!ends && !*swallowed) {
		runner->tid = alarm->tid;
		if (!control->resume(&runner->tid, alarm->tid != 0, signal,
				     err))
			return false;
		runner->exited = !runner->tid;
		runner->stop = STOP_EXITED;
		if (runner->exited)
			return true;
		ends = classify(runner, alarm, &signal);
		if (signal)
			continue;
		if ((runner->stop == STOP_TIME || runner->stop == STOP_JOB) &&
		    !control->drop_signal(err))
			return false;
		*swallowed = find_swallowed_stop(runner, alarm->tid);
	}
	return true;
}

/* ALARM then has the thread that it has signalled. */
static bool run_once(struct runner *runner, struct stop_timer *alarm,
		     int signal, int *swallowed, struct error *err)
{
	*swallowed = 0;
	alarm->pid = runner->pid;
	runner->has_run = true;
	if (!stop_timer_start(alarm, err))
		return false;

	bool ok = run_to_stop(runner, alarm, signal, swallowed, err);

	stop_timer_stop(alarm);

	/* From here on, Ctrl-C ends the window and not the cleaning up. */
	if (alarm->interrupted && runner->stop < STOP_INTERRUPT)
		runner->stop = STOP_INTERRUPT;
	runner->interrupted |= interrupt_pending || alarm->interrupted ||
			       runner->stop == STOP_INTERRUPT;
	interrupt_pending = false;
	return ok;
}

/* Run thread TID only for it to take SIGNAL, or a SIGSTOP that is pending. */
static bool deliver(struct runner *runner, int tid, int signal, int *swallowed,
		    struct error *err)
{
	struct stop_timer alarm = { .tid = tid,
				    .after_ns = DELIVERY_MS * MILLISECOND,
				    .fired = true };
	enum stop earlier_stop = runner->stop;
	int earlier_tid = runner->tid;

	if (!run_once(runner, &alarm, signal, swallowed, err))
		return false;
	if (earlier_stop > runner->stop) {
		runner->stop = earlier_stop;
		runner->tid = earlier_tid;
	}
	return true;
}

static bool pass_swallowed(struct runner *runner, int tid, struct error *err)
{
	while (tid) {
		note_job_stop(runner);
		if (!deliver(runner, tid, SIGSTOP, &tid, err))
			return false;
	}
	return true;
}

bool runner_run(struct runner *runner, int tid, struct stop_timer alarm,
		struct error *err)
{
	int swallowed;

	alarm.tid = tid;
	return place_traps(runner, err) &&
	       run_once(runner, &alarm, 0, &swallowed, err) &&
	       pass_swallowed(runner, swallowed, err);
}

/*
 * Whether thread TID stopped for something else before it took our SIGSTOP. If
 * that was a crash, or a breakpoint that the user has yet to hear of, it must
 * stay there.
 */
static bool owes_stop(const struct runner *runner, int tid)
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
 * At a detach, such a signal would freeze the program. Or GDB would cancel it
 * with a SIGCONT, which also undoes someone else's SIGSTOP.
 */
static void take_owed_stops(struct runner *runner)
{
	CLEANUP(tasks_fini) struct tasks tasks = { 0 };
	struct error ignored;
	int swallowed;

	tasks_list(&tasks, runner->pid, &ignored);
	array_each (tid, &tasks)
		for (int i = 0; i < DELIVERY_TRIES && owes_stop(runner, *tid);
		     i++)
			if (!deliver(runner, *tid, 0, &swallowed, &ignored) ||
			    !pass_swallowed(runner, swallowed, &ignored))
				return;
}

void runner_end(struct runner *runner)
{
	if (!runner->control)
		return;
	if (runner->has_run && !runner->exited)
		take_owed_stops(runner);
	runner->control->end(runner->kept_tid);
	runner->control = NULL;
	guard_stop(&runner->guard);
	array_fini(&runner->traps.list);
	close(runner->memory);
}

void runner_keep(struct runner *runner)
{
	runner->control->relay(true);
	runner->kept_tid = runner->tid;
}
