#include "pmu/runner.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/util.h"
#include "collect/table.h"
#include "target/proc_status.h"

#include <sys/ptrace.h>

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
	static const int ignored[] = { SIGURG, SIGWINCH };

	*runner = (struct runner){ .pid = target->pid };
	for (size_t i = 0; i < COUNT_OF(ignored) && !runner->signal; i++)
		if (!proc_status_has(target->threads.items[0].tid, "SigCgt",
				     ignored[i]))
			runner->signal = ignored[i];
	if (!control->begin(runner->signal, err))
		return false;
	runner->control = control;
	return true;
}

void runner_end(struct runner *runner)
{
	if (runner->control)
		runner->control->end(runner->kept_tid);
	runner->control = NULL;
}

bool runner_is_helper(int tid)
{
	char name[16];

	return proc_status_text(tid, "Name", name, sizeof(name)) &&
	       string_is(name, HELPER_NAME);
}

/* False where the signal is the program's own, and is not to stop it. */
static bool classify(struct runner *runner, const siginfo_t *info)
{
	int signal = info->si_signo;
	bool direct = info->si_code == SI_TKILL;
	/* A sender outside the program's namespace shows as 0. */
	bool from_us = !info->si_pid || info->si_pid == getpid();

	if (direct && from_us &&
	    (signal == runner->signal || signal == SIGSTOP))
		runner->stop = STOP_TIME;
	else if (signal == runner->signal)
		runner->stop = STOP_HELPER;
	else if (signal == SIGINT)
		runner->stop = STOP_INTERRUPT;
	else
		runner->stop = signal == SIGTRAP ? STOP_TRAP : STOP_SIGNAL;

	if (runner->stop == STOP_HELPER)
		return direct && runner_is_helper(runner->tid);

	/* Ctrl-C comes from the terminal, or is passed on by the debugger. */
	return signal != SIGINT || from_us;
}

static bool run_to_stop(struct runner *runner, int tid, struct error *err)
{
	const struct control *control = runner->control;
	siginfo_t info = { 0 };

	do {
		runner->tid = tid;
		if (!control->resume(&runner->tid, tid != 0,
				     info.si_signo == SIGINT ? SIGINT : 0, err))
			return false;
		if (!runner->tid || !read_signal(runner->tid, &info)) {
			runner->exited = !runner->tid;
			runner->stop =
				runner->exited ? STOP_EXITED : STOP_THREAD_GONE;
			return true;
		}
	} while (!classify(runner, &info));
	runner->interrupted |= runner->stop == STOP_INTERRUPT;
	return runner->stop > STOP_HELPER || control->drop_signal(err);
}

bool runner_run(struct runner *runner, int tid, struct alarm alarm,
		struct error *err)
{
	alarm.pid = runner->pid;
	alarm.tid = tid;
	alarm.signal = runner->signal;
	if (!alarm_start(&alarm, err))
		return false;

	bool ok = run_to_stop(runner, tid, err);

	alarm_stop(&alarm);

	/* From here on, Ctrl-C ends the window and not the cleaning up. */
	runner->interrupted |= interrupt_pending;
	interrupt_pending = false;
	if (!ok || !alarm.fired || runner->stop == STOP_TIME ||
	    !proc_status_state(alarm.tid))
		return ok;

	/* Something else came first, and our signal is still to be taken. */
	struct runner first = *runner;

	alarm = (struct alarm){ .pid = alarm.pid,
				.tid = alarm.tid,
				.after_ns = SECOND };
	if (!alarm_start(&alarm, err))
		return false;
	ok = run_to_stop(runner, alarm.tid, err);
	alarm_stop(&alarm);
	runner->stop = first.stop;
	runner->tid = first.tid;
	return ok;
}

void runner_keep(struct runner *runner)
{
	runner->control->relay(true);
	runner->kept_tid = runner->tid;
}
