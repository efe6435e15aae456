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
	/* A large debugger takes a while to exit, and lets go only then. */
	RELEASE_MS = 30000,
	/* A thread takes a stray SIGSTOP when it next gets a CPU. */
	WATCH_MS = 250,
};

static void tell(const struct guard *guard, enum message message)
{
	send(guard->socket, &(char){ (char)message }, 1, MSG_NOSIGNAL);
}

static bool is_traced_by(int pid, int debugger)
{
	return proc_status_number(pid, "TracerPid", 10) == (uint64_t)debugger;
}

static void undo_stray_stop(int pid, int debugger)
{
	for (int ms = 0; ms < RELEASE_MS && is_traced_by(pid, debugger); ms++)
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

static void keep_watch(int socket, int pid, int debugger, int memory,
		       const struct traps *traps)
{
	bool job_stopped = false;
	char message;

	/* What kills the debugger with pkill or by its group must miss us. */
	setsid();
	prctl(PR_SET_NAME, "stplugin-guard");
	send(socket, "", 1, MSG_NOSIGNAL);
	while (read(socket, &message, 1) == 1) {
		if (message == MESSAGE_DONE)
			return;
		job_stopped = true;
	}
	traps_lift(traps, memory, true);
	if (!job_stopped)
		undo_stray_stop(pid, debugger);
}

bool guard_start(struct guard *guard, int pid, int memory,
		 const struct traps *traps, struct error *err)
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
		keep_watch(ends[1], pid, debugger, memory, traps);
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
	return TEMP_FAILURE_RETRY(read(ends[0], &ready, 1)) == 1 ||
	       error_set(err, "the guard process has died");
}

void guard_stop(struct guard *guard)
{
	if (!guard->pid)
		return;
	tell(guard, MESSAGE_DONE);
	close(guard->socket);
	TEMP_FAILURE_RETRY(waitpid(guard->pid, NULL, 0));
	guard->pid = 0;
}

void guard_note_job_stop(const struct guard *guard)
{
	tell(guard, MESSAGE_JOB_STOP);
}
