#include "serve/guardian.h"

#include "inferior/live/proc_status.h"
#include "serve/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PROBE_MS = 20, PROCESSES_MAX = 64 };

/* The proxy never sends this, so no reply to it can be left over. */
static const char probe[] = "qC", probe_reply[] = "QC";

static void send_text(struct channel *stub, const char *request)
{
	channel_send(
		stub,
		&(struct text){ (char *)request, .length = strlen(request) },
		false);
}

/* gdbserver drops what it gets while the target runs, so keep asking. */
static void wait_until_idle(struct channel *stub, const struct undo_log *log)
{
	struct pollfd input = { .fd = stub->in, .events = POLLIN };

	for (int wait_ms = 0; !stub->is_closed; wait_ms = PROBE_MS) {
		if (poll(&input, 1, wait_ms) > 0) {
			channel_fill(stub);
		} else {
			if (log->may_run)
				kill(log->pid, SIGSTOP);
			send_text(stub, probe);
		}
		while (channel_next(stub))
			if (string_starts(stub->parser.body.data, probe_reply))
				return;
	}
}

static PRINTF_LIKE(2, 3) const
	char *ask(struct channel *stub, const char *format, ...)
{
	char request[64];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(request, sizeof(request), format, arguments);
	va_end(arguments);
	send_text(stub, request);
	while (channel_receive(stub))
		if (!string_starts(stub->parser.body.data, probe_reply))
			return text_string(&stub->parser.body);
	return "";
}

/* A child that was just forked is there too, with a copy of the breakpoints. */
static size_t list_processes(struct channel *stub, uint64_t *pids, size_t count)
{
	for (const char *request = "qfThreadInfo";
	     *ask(stub, "%s", request) == 'm'; request = "qsThreadInfo") {
		AUTO_TEXT struct text reply = { 0 };
		uint64_t pid = *pids;
		uint64_t tid;

		packet_expand(&stub->parser.body, &reply);

		const char *at = text_string(&reply) + 1;

		if (packet_take_thread(&at, &pid, &tid) && pid != *pids &&
		    count < PROCESSES_MAX)
			pids[count++] = pid;
	}
	return count;
}

/*
 * The parent goes first: gdbserver crashes if it loses a child before its
 * report.
 */
static void detach(struct channel *stub, const struct undo_log *log)
{
	uint64_t pids[PROCESSES_MAX] = { log->pid };
	size_t count = list_processes(stub, pids, 1);

	for (size_t i = 0; i < count; i++) {
		ask(stub, "Hgp%" PRIx64 ".0", pids[i]);
		for (const struct stub_breakpoint *at = log->breakpoints;
		     at < log->breakpoints + log->count; at++)
			if (at->users || i)
				ask(stub, "z%d,%" PRIx64 ",%x", at->type,
				    at->address, at->kind);
	}
	for (size_t i = 0; i < count; i++)
		ask(stub, "D;%" PRIx64, pids[i]);
}

static void free_target(int connection, const struct undo_log *log)
{
	static struct channel stub = { .skips_acks = true };

	stub.in = stub.out = connection;
	wait_until_idle(&stub, log);

	/* It had already stopped, and our signal would freeze it later. */
	if ((log->may_run || log->has_sent_stop) && !stub.is_closed &&
	    proc_status_has(log->pid, "ShdPnd", SIGSTOP))
		kill(log->pid, SIGCONT);
	detach(&stub, log);
}

static void run_gdbserver(char *const *arguments, int connection)
{
	dup2(connection, STDIN_FILENO);
	dup2(connection, STDOUT_FILENO);
	signal(SIGPIPE, SIG_DFL);
	execvp(arguments[0], arguments);
	perror(arguments[0]);
	_exit(EXIT_FAILURE);
}

/* It has its own session and name, so what kills the proxy misses it. */
static void guard(const struct undo_log *log, char *const *arguments,
		  const int *sockets, int lifeline)
{
	sigset_t all;
	char byte;

	setsid();
	prctl(PR_SET_NAME, "st-guardian");
	if (fork() == 0)
		run_gdbserver(arguments, sockets[1]);
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	close(sockets[1]);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		close(fd);
	if (read(lifeline, &byte, 1) == 0 && log->pid)
		free_target(sockets[0], log);
	close(sockets[0]);
	waitpid(-1, NULL, 0);
	_exit(EXIT_SUCCESS);
}

bool guardian_start(struct guardian *guardian, char *const *arguments,
		    int messages, struct error *err)
{
	struct undo_log *log = mmap(NULL, sizeof(*log), PROT_READ | PROT_WRITE,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int sockets[2];
	int lifeline[2];
	int pid;

	if (log == MAP_FAILED ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0 ||
	    pipe2(lifeline, O_CLOEXEC) != 0 || (pid = fork()) < 0)
		return error_set(err, "cannot start gdbserver: %m");
	if (pid == 0) {
		close(lifeline[1]);
		dup2(messages, STDERR_FILENO);
		guard(log, arguments, sockets, lifeline[0]);
	}
	close(sockets[1]);
	close(lifeline[0]);
	*guardian = (struct guardian){ pid, sockets[0], lifeline[1], log };
	return true;
}

void guardian_finish(struct guardian *guardian)
{
	if (!guardian->pid)
		return;
	close(guardian->connection);
	close(guardian->lifeline);
	waitpid(guardian->pid, NULL, 0);
	guardian->pid = 0;
}
