#include "perf/pt/tracee.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/old_kernel.h"
#include "base/util.h"
#include "inferior/live/proc_status.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static sigset_t sigchld_set(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	return set;
}

static void send(const struct tracee *tracee, int signal)
{
	syscall(SYS_tgkill, tracee->pid, tracee->tid, signal);
}

void tracee_begin(struct tracee *tracee)
{
	sigset_t child = sigchld_set();

	pthread_sigmask(SIG_BLOCK, &child, &tracee->mask);
}

void tracee_end(struct tracee *tracee)
{
	if (tracee->resend_stop)
		send(tracee, SIGSTOP);

	/* We may have consumed a SIGCHLD that was about another child. */
	raise(SIGCHLD);
	pthread_sigmask(SIG_SETMASK, &tracee->mask, NULL);
}

/* False if the thread has died. The debugger will reap it. */
static bool wait_for_stop(struct tracee *tracee)
{
	const struct timespec timeout = { 0, 10 * MILLISECOND };
	sigset_t child = sigchld_set();

	for (;;) {
		bool timed_out = sigtimedwait(&child, NULL, &timeout) < 0;
		siginfo_t info = { 0 };

		if (poll_traced_thread(tracee->tid, &info, WSTOPPED) != 0)
			return false;
		if (info.si_pid)
			return true;
		if (timed_out && !proc_status_state(tracee->tid))
			return false;
		if (!tracee->halting &&
		    (interrupt_pending || clock_now() >= tracee->deadline)) {
			tracee->halting = true;
			send(tracee, SIGSTOP);
		}
	}
}

static bool is_among(int signal, const int *list)
{
	while (*list && *list != signal)
		list++;
	return *list;
}

static enum tracee_outcome take_signal(struct tracee *tracee,
				       const siginfo_t *info)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, 0 };
	static const int stopping[] = { SIGINT,	 SIGTRAP, SIGABRT, SIGSYS,
					SIGTSTP, SIGTTIN, SIGTTOU, 0 };
	static const int harmless[] = { SIGCHLD, SIGCONT, SIGURG, SIGWINCH, 0 };
	int signal = info->si_signo;
	bool is_fault = is_among(signal, faults);

	if (!is_fault && !is_among(signal, stopping)) {
		if (proc_status_has(tracee->tid, "SigCgt", signal))
			tracee->signal = signal;
		if (tracee->signal || is_among(signal, harmless) ||
		    proc_status_has(tracee->tid, "SigIgn", signal))
			return TRACEE_SIGNALLED;
	}

	/*
	 * Send it again for the debugger, unless the fault will recur anyway.
	 */
	if (!is_fault || info->si_code <= 0)
		send(tracee, signal);
	return TRACEE_NEEDS_DEBUGGER;
}

enum tracee_outcome tracee_step(struct tracee *tracee)
{
	uintptr_t signal = tracee->signal;
	siginfo_t info;

	tracee->signal = 0;
	if (ptrace(PTRACE_SINGLESTEP, tracee->tid, NULL, signal) != 0 ||
	    !wait_for_stop(tracee) ||
	    ptrace(PTRACE_GETSIGINFO, tracee->tid, NULL, &info) != 0)
		return TRACEE_NEEDS_DEBUGGER;

	/* A step that delivers a signal ends at the handler's first address. */
	if (info.si_signo == SIGTRAP && info.si_code > 0)
		return signal ? TRACEE_SIGNALLED : TRACEE_STEPPED;
	if (info.si_signo != SIGSTOP || info.si_code != SI_TKILL ||
	    (info.si_pid && info.si_pid != getpid()))
		return take_signal(tracee, &info);
	if (!tracee->halting) {
		tracee->resend_stop = true;
		return TRACEE_SIGNALLED;
	}
	tracee->halting = false;
	return TRACEE_HALTED;
}
