#include "perf/resume/guard.h"

#include "base/util.h"
#include "inferior/live/proc_status.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum message {
	MESSAGE_DONE,
	MESSAGE_JOB_STOP,
};

enum {
	/* A large debugger is slow to exit, and detaches only at the end. */
	DETACH_MS = 30000,
	/* A thread acts on a pending SIGSTOP when it next gets a CPU. */
	WATCH_MS = 250,
};

static void send_message(const struct guard *guard, enum message message)
{
	send(guard->socket, &(char){ (char)message }, 1, MSG_NOSIGNAL);
}

static bool is_traced_by(int pid, int debugger)
{
	return proc_status_number(pid, "TracerPid", 10) == (uint64_t)debugger;
}

/*
 * Wait until the dead debugger has detached. If the program then stops, and has
 * no new debugger, the cause is a SIGSTOP left by us or by GDB. Undo it.
 */
static void undo_leftover_stop(int pid, int debugger)
{
	for (int ms = 0; ms < DETACH_MS && is_traced_by(pid, debugger); ms++)
		usleep(1000);
	for (int ms = 0; ms < WATCH_MS && is_traced_by(pid, 0); ms++) {
		char state = proc_status_state(pid);

		if (state == 'T')
			kill(pid, SIGCONT);
		if (state == 'T' || !state)
			return;
		usleep(1000);
	}
}

static void run_guard(int socket, int pid, int debugger, int memory,
		      const struct breakpoints *breakpoints)
{
	bool job_stopped = false;
	char message;

	/* Survive a kill that is aimed at the debugger's name or group. */
	setsid();
	prctl(PR_SET_NAME, "stplugin-guard");
	send(socket, "", 1, MSG_NOSIGNAL);
	while (read(socket, &message, 1) == 1) {
		if (message == MESSAGE_DONE)
			return;
		job_stopped = true;
	}

	/* The socket closed with no MESSAGE_DONE: the debugger has died. */
	breakpoints_remove(breakpoints, memory, true);
	if (!job_stopped)
		undo_leftover_stop(pid, debugger);
}

bool guard_start(struct guard *guard, int pid, int memory,
		 const struct breakpoints *breakpoints, struct error *err)
{
	int debugger = getpid();
	sigset_t all;
	sigset_t before;
	int ends[2];
	char ready;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return error_set(err, "cannot make a socket: %m");
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	int child = fork();

	if (child == 0) {
		close(ends[0]);
		run_guard(ends[1], pid, debugger, memory, breakpoints);
		_exit(0);
	}
	if (child < 0)
		error_set(err, "cannot start the process that guards the "
			       "program against GDB's death: %m");
	close(ends[1]);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (child < 0) {
		close(ends[0]);
		return false;
	}
	*guard = (struct guard){ child, ends[0] };
	/* The program must not run until the guard is ready. */
	return TEMP_FAILURE_RETRY(read(ends[0], &ready, 1)) == 1 ||
	       error_set(err, "the guard process has died");
}

void guard_stop(struct guard *guard)
{
	if (!guard->pid)
		return;
	send_message(guard, MESSAGE_DONE);
	close(guard->socket);
	TEMP_FAILURE_RETRY(waitpid(guard->pid, NULL, 0));
	guard->pid = 0;
}

void guard_note_job_stop(const struct guard *guard)
{
	send_message(guard, MESSAGE_JOB_STOP);
}
