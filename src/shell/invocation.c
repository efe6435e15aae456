#include "shell/invocation.h"

#include "commands/complete.h"
#include "commands/help.h"
#include "inferior/live/process_name.h"
#include "serve/serve.h"

#include <ctype.h>

const struct option invocation_options[] = {
	{ "pid", "PID", "A running process, by its number or its name.", 'p' },
	{ "core", "FILE",
	  "A core, plain or compressed with zstd, lz4, xz or gzip." },
	{ "exe", "FILE",
	  "The core's program, if it is not where the core says." },
	{ "sysroot", "DIR",
	  "A directory with the files of the core's machine." },
	{ "no-stop", NULL,
	  "Do not stop the process; the answer may be inconsistent." },
	{ "version", NULL, "Print the version." },
	{ "help", NULL, "Print this help, or a command's.", 'h' },
	{ 0 },
};

static bool set_pid(struct invocation *out, const char *text, struct error *err)
{
	AUTO_FREE char *number = strdup(text + strspn(text, " \t"));
	uint64_t pid;

	if (!number)
		return error_no_memory(err);

	/* A pid file ends with a newline, and pidof may print several pids. */
	char *rest = number + strcspn(number, " \t\r\n");

	if (rest[strspn(rest, " \t\r\n")])
		return error_usage(err, "--pid takes one process, not \"%s\"",
				   text);
	*rest = '\0';
	if (isalpha((unsigned char)*number) || strchr("/._", *number ?: ' '))
		return (out->pid = process_name_find(number, err));
	if (!args_number(number, &pid) || !pid || pid > INT32_MAX)
		return error_usage(
			err,
			"--pid needs a process's number or name, not \"%s\"",
			text);
	out->pid = (int)pid;
	return true;
}

/* A command parses one line, so quote WORD again. */
static void add_quoted(struct text *line, const char *word)
{
	text_add(line, *word ? " " : " ''");
	for (const char *at = word; *at; at++) {
		bool is_wide_space = string_starts(at, "\xc2\xa0");

		if (is_wide_space || isspace((unsigned char)*at) ||
		    strchr("\\'\"", *at))
			text_add(line, "\\");
		text_add_bytes(line, at, 1);
	}
}

/* The guard on --output knows only ELF files, and not a compressed core. */
static bool writes_over_core(const struct invocation *out)
{
	const struct option *options =
		out->command ? out->command->options : NULL;
	CLEANUP(args_fini) struct args args;
	struct stat core;
	struct stat file;

	if (!args_init(&args, text_string(&out->line), options, IGNORE_ERROR) ||
	    stat(out->core, &core) != 0)
		return false;
	array_each (given, &args.options)
		if (string_is(given->option->value, "FILE") &&
		    stat(given->value, &file) == 0 &&
		    file.st_dev == core.st_dev && file.st_ino == core.st_ino)
			return true;
	return false;
}

static bool check_target(const struct invocation *out, struct error *err)
{
	if (out->pid && out->core)
		return error_usage(err, "give --pid or --core, not both");
	if (out->core && writes_over_core(out))
		return error_usage(
			err, "%s is the core, and will not be overwritten",
			out->core);
	if ((out->program || out->sysroot) && !out->core)
		return error_usage(err, "--exe and --sysroot need --core");
	return !out->no_stop || out->pid ||
	       error_usage(err, "--no-stop needs --pid");
}

static bool refuse_command(const char *word, struct error *err)
{
	const char *hint = "";

	if (isdigit((unsigned char)*word))
		hint = "; put --pid before a process";
	else if (access(word, F_OK) == 0)
		hint = "; put --core before a core";
	return error_usage(err, "there is no command \"%s\"%s", word, hint);
}

static const struct command *find_command(const char *name)
{
	return string_is(name, command_serve.name) ? &command_serve
						   : command_find(name);
}

/* The arguments of a program to serve are not ours, whatever they look like. */
static bool split_arguments(struct invocation *out, char *const *arguments,
			    struct error *err)
{
	bool serves = false;

	for (; *arguments && !(serves && string_is(*arguments, "--"));
	     arguments++) {
		serves |= string_is(*arguments, command_serve.name);
		if (!array_add(&out->own_arguments, *arguments))
			return error_no_memory(err);
	}
	out->to_run = *arguments ? arguments + 1 : NULL;
	return array_add(&out->own_arguments, NULL) || error_no_memory(err);
}

bool invocation_parse(struct invocation *out, char *const *arguments,
		      struct error *err)
{
	struct args *args = &out->args;

	*out = (struct invocation){ 0 };
	if (!split_arguments(out, arguments, err) ||
	    !args_init_argv(args, out->own_arguments.items, invocation_options,
			    err))
		return false;
	array_each (given, &args->options)
		if (string_is(given->option->name, "pid") &&
		    !set_pid(out, given->value, err))
			return false;
	out->core = args_value(args, "core");
	out->program = args_value(args, "exe");
	out->sysroot = args_value(args, "sysroot");
	out->no_stop = args_has(args, "no-stop");
	out->version = args_has(args, "version");
	out->help = args_has(args, "help");
	array_each (word, &args->words) {
		if (!out->command && string_is(word->text, "help")) {
			out->help = true;
			continue;
		}
		if (!out->command && (out->command = find_command(word->text)))
			continue;
		if (!out->command && !out->line.length && *word->text != '-')
			return refuse_command(word->text, err);
		add_quoted(&out->line, word->text);
	}
	return out->line.failed ? error_no_memory(err)
				: out->help || check_target(out, err);
}

void invocation_fini(struct invocation *invocation)
{
	args_fini(&invocation->args);
	array_fini(&invocation->own_arguments);
	text_fini(&invocation->line);
}

void invocation_write_help(struct text *out)
{
	text_add(
		out,
		"Look at the coroutines of a State Threads program, such as SRS.\n"
		"Usage: stplugin --pid PID [--no-stop] [COMMAND...]\n"
		"       stplugin --core FILE [--exe FILE] [--sysroot DIR] [COMMAND...]\n"
		"       stplugin serve -- PROGRAM ARGUMENT...\n\n"
		"With no command it prints st_doctor's findings and the grouped stacks.\n\n"
		"Commands:\n");
	help_write_commands(false, out);
	help_write_summary(&command_serve, out);
	text_add(out, "\nOptions:\n");
	help_write_options(invocation_options, out);
	text_add(out, "\nIt exits with 1 if a check fails, with 2 for wrong "
		      "usage, and with 3 if\n"
		      "the target cannot be read.\n");
}

void invocation_complete(const struct frontend *frontend,
			 char *const *arguments, struct text *out)
{
	struct command own = { .options = invocation_options };
	const struct command *command = &own;
	AUTO_TEXT struct text line = { 0 };
	const char *last = "";

	for (char *const *at = arguments; *at; at++) {
		last = *at;
		if (at[1] && command == &own)
			command = find_command(*at) ?: &own;
		text_printf(&line, " %s", *at);
	}
	complete(frontend, command, text_string(&line), out);
	if (command != &own || complete_is_value(&own, text_string(&line)))
		return;
	for (const struct command *const *at = commands; *at; at++)
		if (!(*at)->needs_debugger && string_starts((*at)->name, last))
			text_printf(out, "%s\n", (*at)->name);
	if (string_starts(command_serve.name, last))
		text_printf(out, "%s\n", command_serve.name);
}
