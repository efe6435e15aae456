/* The stplugin command: the same commands as in GDB, with no debugger. */
#include "base/file.h"
#include "base/interrupt.h"
#include "base/worker.h"
#include "commands/help.h"
#include "config.h"
#include "inferior/live/brief_stop.h"
#include "serve/serve.h"
#include "shell/core_file.h"
#include "shell/invocation.h"
#include "shell/read_ahead.h"
#include "shell/top_screen.h"

#include <stdio.h>
#include <sys/ioctl.h>

enum { EXIT_INTERRUPTED = 128 + SIGINT };

static struct invocation invocation;

/* Output held back while the process is stopped: its reader may be slow. */
static struct text deferred;

static bool attach(struct target *target, struct error *err)
{
	if (invocation.core)
		return core_file_attach(target, invocation.core,
					invocation.program, invocation.sysroot,
					err);
	if (invocation.pid)
		return brief_stop_attach(target, invocation.pid,
					 !invocation.no_stop, read_ahead, err);
	return error_usage(err,
			   "there is no target: give --pid PID or --core FILE");
}

static bool print(const char *text, size_t size, struct error *err)
{
	if (brief_stop_is_active()) {
		text_add_bytes(&deferred, text, size);
		return !deferred.failed || error_no_memory(err);
	}
	return file_write(STDOUT_FILENO, text, size) ||
	       (interrupt_check(err) &&
		error_set(err, "cannot write the answer: %m"));
}

/* A closed standard error must not fail a command that has written its data. */
static bool print_aside(const char *text, size_t size, struct error *err)
{
	return file_write(STDERR_FILENO, text, size) || interrupt_check(err);
}

static unsigned width(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 ||
	    string_is(getenv("TERM") ?: "dumb", "dumb"))
		return 0;
	return size.ws_col ?: 80;
}

/* The same colours as GDB's defaults. */
static struct palette palette(void)
{
	if (!width() || *(getenv("NO_COLOR") ?: ""))
		return (struct palette){ 0 };
	return (struct palette){ {
		[STYLE_ADDRESS] = "\033[34m",
		[STYLE_FUNCTION] = "\033[33m",
		[STYLE_FILE] = "\033[32m",
		[STYLE_TITLE] = "\033[1m",
		[STYLE_ALERT] = "\033[31m",
	} };
}

struct outcome {
	bool ok;
	struct error err;
};

static void *run(void *argument)
{
	static const struct frontend frontend = {
		.attach = attach,
		.known = &read_ahead_known,
		.screen = { print, print_aside, brief_stop_release },
		.palette = palette,
		.width = width,
		.show_top = top_screen_show,
	};
	struct outcome *outcome = argument;
	sigset_t blocked;

	/* Ctrl-Z must not suspend us while the process is stopped. */
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGTSTP);
	pthread_sigmask(SIG_SETMASK, &blocked, NULL);
	outcome->ok =
		command_run(&frontend, invocation.command,
			    text_string(&invocation.line), NULL, &outcome->err);
	brief_stop_release();
	return NULL;
}

/*
 * The command runs on its own thread, whose exit ends any tracing. Only then is
 * the deferred output printed.
 */
static bool run_command(struct error *err)
{
	struct outcome outcome = { 0 };
	struct interrupt_guard guard;
	pthread_t thread;
	sigset_t all;
	sigset_t usual;

	interrupt_catch(&guard);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &usual);

	bool started = worker_start(&thread, run, &outcome, err);

	if (started)
		pthread_join(thread, NULL);
	interrupt_release(&guard);
	pthread_sigmask(SIG_SETMASK, &usual, NULL);
	if (!started || !print(text_string(&deferred), deferred.length, err))
		return false;
	*err = outcome.err;
	return outcome.ok;
}

/* Completion may look at a target that the line names, but never stops it. */
static void complete_line(char **arguments, struct text *out)
{
	static const struct frontend frontend = { .attach = attach };

	invocation_parse(&invocation, arguments, IGNORE_ERROR);
	invocation.no_stop = true;
	invocation_complete(invocation.pid || invocation.core ? &frontend
							      : NULL,
			    arguments, out);
}

static bool dispatch(char **arguments, struct error *err)
{
	AUTO_TEXT struct text text = { 0 };

	if (string_is(*arguments, "--complete"))
		complete_line(arguments + 1, &text);
	else if (!invocation_parse(&invocation, arguments, err))
		return false;
	else if (invocation.version)
		text_add(&text, PACKAGE_STRING "\n");
	else if (invocation.help && invocation.command)
		help_write(invocation.command, &text);
	else if (invocation.help)
		invocation_write_help(&text);
	else if (invocation.command == &command_serve)
		return serve(invocation.pid, invocation.to_run,
			     text_string(&invocation.line), err);
	else if (!invocation.command && !invocation.pid && !invocation.core)
		return error_usage(err, "give --pid PID or --core FILE");
	else {
		if (!invocation.command)
			text_add(&invocation.line, " --group");
		invocation.command = invocation.command ?: &command_doctor;
		return run_command(err);
	}
	return no_memory_check(err) &&
	       print(text_string(&text), text.length, err);
}

int main(int argc, char **argv)
{
	AUTO_TEXT struct text message = { 0 };
	struct error err;

	if (dispatch(argv + (argc > 0), &err))
		return EXIT_SUCCESS;
	if (err.kind == ERROR_INTERRUPTED)
		return EXIT_INTERRUPTED;
	text_add_printable_lines(&message, err.text);
	fprintf(stderr, "stplugin: %s\n%s", text_string(&message),
		err.kind == ERROR_USAGE && !invocation.command
			? "See `stplugin --help`.\n"
			: "");
	return err.kind == ERROR_NO_MEMORY ? ERROR_TARGET : (int)err.kind;
}
