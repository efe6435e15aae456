#include "gdb/served.h"

#include "base/interrupt.h"
#include "config.h"
#include "gdb/dialect.h"
#include "gdb/files.h"
#include "gdb/gdb.h"
#include "inferior/live/process.h"
#include "inferior/live/served.h"
#include "inferior/live/tasks.h"

#include <dlfcn.h>
#include <stdio.h>

/* The reply, inside SHOWN. It is empty from any other stub. */
static char *ask(struct text *shown, const char *argument)
{
	static const char label[] = "received: \"";
	char *reply =
		gdb_capture(shown, IGNORE_ERROR,
			    "maintenance packet " SERVED_PACKET "%s", argument)
			? strstr(text_string(shown), label)
			: NULL;

	if (!reply)
		return NULL;
	reply += strlen(label);
	reply[strcspn(reply, "\"")] = '\0';
	return reply;
}

static struct os_thread parse_thread(char *text)
{
	struct os_thread thread = { .tid = (int)strtol(text, &text, 16) };

	thread.regs.known = strtoull(text + (*text == ','), &text, 16);
	for (size_t reg = 0; reg < REGS_COUNT && *text == ','; reg++)
		thread.regs.value[reg] = strtoull(text + 1, &text, 16);
	return thread;
}

bool gdb_served_attach(struct target *target, struct error *err)
{
	AUTO_TEXT struct text shown = { 0 };
	AUTO_TEXT struct text ours = { 0 };
	char *rest = ask(&shown, "");
	const char *pid = strsep(&rest, ";");
	const char *system = strsep(&rest, ";");

	if (!pid || !rest)
		return interrupt_check(err);
	target->is_served = true;
	served_write_system(&ours);
	if (string_is(ours.data, system) &&
	    !process_open(target, (int)strtol(pid, NULL, 16), err))
		return false;
	target->threads.count = 0;
	while (rest)
		if (!array_add(&target->threads,
			       parse_thread(strsep(&rest, ";"))))
			return error_no_memory(err);
	return true;
}

int gdb_served_thread(uint64_t address, struct error *err)
{
	AUTO_TEXT struct text shown = { 0 };
	char argument[32];

	snprintf(argument, sizeof(argument), ":%" PRIx64, address);

	const char *reply = ask(&shown, argument) ?: "E";
	long id = strtol(reply, NULL, 16);

	return *reply != 'E' && id
		       ? (int)id
		       : error_set(err, "the proxy has no thread for it");
}

static void add_quoted(struct text *out, const char *word)
{
	text_add(out, " '");
	for (; *word; word++)
		if (*word == '\'')
			text_add(out, "'\\''");
		else
			text_add_bytes(out, word, 1);
	text_add(out, "'");
}

/* The tool that came with this library: in a tarball, a build or an install. */
static void add_tool(struct text *out)
{
	static const char *const places[] = { ".", "..", "../..", "../../bin",
					      "../../../bin" };
	Dl_info library = { 0 };
	char path[PATH_MAX];
	struct stat status;

	dladdr(places, &library);
	for (size_t i = 0; library.dli_fname && i < COUNT_OF(places); i++) {
		snprintf(
			path, sizeof(path), "%.*s%s/" PACKAGE_NAME,
			(int)(path_name(library.dli_fname) - library.dli_fname),
			library.dli_fname, places[i]);
		if (stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
			add_quoted(out, path);
			return;
		}
	}
	text_add(out, " " PACKAGE_NAME);
}

/* `target remote` would kill a process that GDB is already debugging. */
static bool free_inferior(int pid, struct error *err)
{
	CLEANUP(gdb_files_fini) struct gdb_files files = { 0 };

	if (!gdb_files_init(&files, err))
		return false;
	if (files.core || !*files.inferior ||
	    string_starts(files.inferior, "<null>"))
		return true;
	if (!string_starts(files.inferior, "process ") ||
	    strtol(files.inferior + strlen("process "), NULL, 10) != pid)
		return error_set(
			err,
			"GDB is debugging another process; `detach` first");
	return gdb_execute(err, "detach");
}

/* By default GDB would read every file through the protocol, which is slow. */
static bool read_files_directly(int pid, struct error *err)
{
	AUTO_TEXT struct text shown = { 0 };

	if (!gdb_capture(&shown, err, "show sysroot"))
		return false;
	if (!strstr(text_string(&shown), "\"target:\""))
		return true;
	return tasks_share_namespace(pid, "mnt")
		       ? gdb_capture(NULL, err, "set sysroot")
		       : gdb_capture(NULL, err, "set sysroot /proc/%d/root",
				     pid);
}

bool gdb_served_connect(int pid, const struct args *options, struct error *err)
{
	AUTO_TEXT struct text command = { 0 };

	add_tool(&command);
	text_printf(&command, " --pid %d serve", pid);
	array_each (given, &options->options) {
		if (string_is_any(given->option->name, "json", "output"))
			continue;
		text_printf(&command, " --%s", given->option->name);
		add_quoted(&command, given->value);
	}
	if (command.failed)
		return error_no_memory(err);
	return free_inferior(pid, err) && read_files_directly(pid, err) &&
	       gdb_execute(
		       err,
		       "with print thread-events off -- with remotetimeout 0x3c -- target remote | exec%s",
		       command.data);
}
