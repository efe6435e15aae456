#include "serve/serve.h"

#include "base/file.h"
#include "inferior/live/thread_stop.h"
#include "serve/proxy.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

static bool is_on_path(const char *name)
{
	AUTO_FREE char *directories = strdup(getenv("PATH") ?: "/bin:/usr/bin");
	char path[PATH_MAX];

	for (char *rest = directories, *directory;
	     (directory = strsep(&rest, ":"));) {
		snprintf(path, sizeof(path), "%s/%s",
			 *directory ? directory : ".", name);
		if (access(path, X_OK) == 0)
			return true;
	}
	return false;
}

/* A socket that nobody listens on is left from a proxy that was killed. */
static void remove_if_stale(const struct sockaddr_un *address)
{
	AUTO_CLOSE int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct stat status;

	if (lstat(address->sun_path, &status) == 0 &&
	    S_ISSOCK(status.st_mode) &&
	    connect(probe, (const struct sockaddr *)address,
		    sizeof(*address)) != 0 &&
	    errno == ECONNREFUSED)
		unlink(address->sun_path);
}

/* Return the first connection that sends something, or -1. */
static int accept_debugger(const char *path, struct error *err)
{
	AUTO_CLOSE int listener =
		socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int connection;
	char byte;

	if (!*path || strlen(path) >= sizeof(address.sun_path)) {
		error_usage(err, "a socket's path must have 1 to %zu bytes",
			    sizeof(address.sun_path) - 1);
		return -1;
	}
	memcpy(address.sun_path, path, strlen(path));
	remove_if_stale(&address);

	mode_t usual = umask(S_IXUSR | S_IRWXG | S_IRWXO);
	bool is_bound = bind(listener, (struct sockaddr *)&address,
			     sizeof(address)) == 0;

	umask(usual);
	if (!is_bound || listen(listener, 1) != 0) {
		error_set(err, "cannot listen on %s: %m", path);
		return -1;
	}
	fprintf(stderr, "Listening on %s\n", path);
	while ((connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >=
		       0 &&
	       recv(connection, &byte, 1, MSG_PEEK) <= 0)
		close(connection);
	if (connection < 0)
		error_set(err, "cannot accept a debugger: %m");
	unlink(path);
	return connection;
}

static bool start_gdbserver(struct stub *stub, int pid, char *const *program,
			    int messages, struct error *err)
{
	ARRAY(const char *) arguments = { 0 };
	char number[16];
	const char *attach[] = { "gdbserver", "--once", "--attach",
				 "-",	      number,	NULL };
	const char *run[] = { "gdbserver", "--once", "-", NULL };
	bool ok = true;

	snprintf(number, sizeof(number), "%d", pid);
	for (const char **at = pid ? attach : run; *at; at++)
		ok = ok && array_add(&arguments, *at);
	for (; program && *program; program++)
		ok = ok && array_add(&arguments, *program);
	ok = ok && array_add(&arguments, NULL)
		     ? guardian_start(&stub->guardian,
				      (char *const *)arguments.items, messages,
				      err)
		     : error_no_memory(err);
	array_fini(&arguments);
	stub->channel.in = stub->channel.out = stub->guardian.connection;
	return ok;
}

static bool check_request(int pid, char *const *program, const char *socket,
			  struct error *err)
{
	if (!pid == !(program && *program))
		return error_usage(
			err, "give either --pid PID, or a program after --");
	if (!socket && isatty(STDIN_FILENO))
		return error_usage(
			err,
			"it talks to a debugger, not to a terminal; in GDB type `st_attach PID`, or give --listen SOCKET");
	if (!is_on_path("gdbserver"))
		return error_set(
			err,
			"it needs gdbserver: install the package gdbserver (Debian, Ubuntu) or gdb-gdbserver (Fedora, RHEL)");
	return !pid || thread_stop_check(pid, true, err);
}

static bool run_proxy(struct proxy *proxy, int pid, char *const *program,
		      const char *socket, struct error *err)
{
	char path[FILE_OWN_PATH_MAX];
	char said[512] = "";

	if (socket && (proxy->debugger.in = proxy->debugger.out =
			       accept_debugger(socket, err)) < 0)
		return false;

	/* A program that gdbserver starts prints where gdbserver does. */
	AUTO_CLOSE int messages =
		pid ? file_in_memory("", 0, path, err) : dup(STDERR_FILENO);

	proxy->has_attached = pid;
	proxy->closes_stderr = pid && !socket;
	if (messages < 0 ||
	    !start_gdbserver(&proxy->stub, pid, program, messages, err))
		return false;
	if (proxy_run(proxy, err))
		return true;
	if (pid && proxy->stub.channel.is_closed &&
	    file_read_at(messages, 0, said, sizeof(said) - 1))
		return error_set(err, "gdbserver has failed: %.*s",
				 (int)strcspn(said, "\n"), said);
	return false;
}

bool serve(int pid, char *const *program, const char *line, struct error *err)
{
	static struct proxy proxy = { .debugger = { STDIN_FILENO,
						    STDOUT_FILENO },
				      .view.stub = &proxy.stub,
				      .threads.view = &proxy.view };
	CLEANUP(args_fini) struct args args;

	signal(SIGPIPE, SIG_IGN);

	bool ok =
		args_init(&args, line, command_serve.options, err) &&
		thread_table_set_filter(&proxy.threads, &args, err) &&
		check_request(pid, program, args_value(&args, "listen"), err) &&
		run_proxy(&proxy, pid, program, args_value(&args, "listen"),
			  err);

	proxy_fini(&proxy);
	return ok || error_wrap(err, "serve");
}

const struct command command_serve = {
	.name = "serve",
	.trailer = "PROGRAM ARGUMENT...",
	.summary = "Show each coroutine to a debugger as a thread.",
	.description =
		"It speaks GDB's remote protocol on standard input and output, in front of\n"
		"gdbserver. In GDB, `st_attach PID` starts it. With --pid it attaches to that\n"
		"process; otherwise it starts PROGRAM. It lists 1,000 coroutines unless you give\n"
		"--limit. The filters choose them, and `monitor filter` changes the choice.",
	.options =
		(const struct option[]){
			{ "listen", "SOCKET",
			  "Wait for the debugger on this Unix socket." },
			FILTER_OPTIONS,
			FILTER_ORDER_OPTIONS,
			{ 0 } },
};
