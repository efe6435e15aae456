#include "pmu/runner.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/util.h"
#include "pmu/poke.h"
#include "target/proc_status.h"

#include <errno.h>
#include <sys/ptrace.h>

enum {
	/* In si_code, for a stop at a system call. */
	TRAP_OF_SYSCALL = SIGTRAP | 0x80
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

bool runner_begin(struct runner *runner, const struct control *control,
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

void runner_end(struct runner *runner)
{
	if (!runner->control)
		return;
	runner->control->end(runner->kept_tid);
	runner->control = NULL;
	guard_stop(&runner->guard);
	array_fini(&runner->traps.list);
	close(runner->memory);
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

/* A sender outside the program's namespace shows as 0. */
static bool is_from_us(const siginfo_t *info)
{
	return !info->si_pid || info->si_pid == getpid();
}

/*
 * Set RUNNER's stop from the signal that its thread has stopped with. False if
 * that is to end nothing; *PASS is then the signal to go on with, or 0.
 */
static bool classify(struct runner *runner, const struct alarm *alarm,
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
		if (info.si_code == SI_TKILL && is_from_us(&info))
			return alarm_has_fired(alarm);

		/* Only the kernel can remember it through our death. */
		guard_note_job_stop(&runner->guard);
		runner->job_stopped = true;
		*pass = SIGSTOP;
		return false;
	case SIGINT:
		/* Ctrl-C comes from the terminal, or from the debugger. */
		runner->stop = STOP_INTERRUPT;
		*pass = SIGINT;
		return is_from_us(&info);
	case SIGTRAP:
		runner->stop = info.si_code == TRAP_OF_SYSCALL ? STOP_SYSCALL
							       : STOP_TRAP;
		return true;
	default:
		runner->stop = STOP_SIGNAL;
		return true;
	}
}

static bool run_to_stop(struct runner *runner, const struct alarm *alarm,
			struct error *err)
{
	const struct control *control = runner->control;

	for (int pass = 0;;) {
		runner->tid = alarm->tid;
		if (!control->resume(&runner->tid, alarm->tid != 0, pass, err))
			return false;
		runner->exited = !runner->tid;
		runner->stop = STOP_EXITED;

		bool ends = runner->exited || classify(runner, alarm, &pass);

		if ((runner->stop == STOP_TIME || runner->stop == STOP_JOB) &&
		    !pass && !control->drop_signal(err))
			return false;
		if (ends)
			return true;
	}
}

/* Return the thread that ALARM has signalled, 0 for none, or -1 on failure. */
static int run_once(struct runner *runner, int tid, struct alarm alarm,
		    struct error *err)
{
	alarm.pid = runner->pid;
	alarm.tid = tid;
	if (!alarm_start(&alarm, err))
		return -1;

	bool ok = run_to_stop(runner, &alarm, err);

	alarm_stop(&alarm);

	/* From here on, Ctrl-C ends the window and not the cleaning up. */
	runner->interrupted |=
		interrupt_pending || runner->stop == STOP_INTERRUPT;
	interrupt_pending = false;
	return ok ? alarm.stopped_tid : -1;
}

/*
 * Whether something else came before our SIGSTOP, which thread TID has yet to
 * take. If TID stopped for another reason while the debugger was stopping it,
 * the debugger expects that signal itself. A crash must not be run on.
 */
static bool owes_stop(const struct runner *runner, int tid)
{
	siginfo_t info;

	if (!tid || runner->exited || !proc_status_has(tid, "SigPnd", SIGSTOP))
		return false;
	if (read_signal(tid, &info) && info.si_signo != SIGSTOP)
		return tid == runner->tid && runner->stop != STOP_SIGNAL;
	return true;
}

bool runner_run(struct runner *runner, int tid, struct alarm alarm,
		struct error *err)
{
	if (!place_traps(runner, err))
		return false;

	int signalled = run_once(runner, tid, alarm, err);
	enum stop first_stop = runner->stop;
	int first_tid = runner->tid;

	/* It takes the signal before it runs any instruction. */
	while (signalled > 0 && owes_stop(runner, signalled)) {
		struct alarm spent = { .after_ns = SECOND, .fired = true };

		if (run_once(runner, signalled, spent, err) < 0)
			return false;
	}
	if (first_stop > runner->stop) {
		runner->stop = first_stop;
		runner->tid = first_tid;
	}
	return signalled >= 0;
}

void runner_keep(struct runner *runner)
{
	runner->control->relay(true);
	runner->kept_tid = runner->tid;
}
