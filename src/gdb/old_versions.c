#include "gdb/old_versions.h"

#include "gdb/dialect.h"
#include "gdb/gdb.h"
#include "gdb/switch.h"
#include "gdb/values.h"
#include "inferior/live/process.h"

#include <stdio.h>

static bool has_failed;

static bool refuse(const char *what, struct error *err)
{
	return error_set(
		err,
		"%s needs " GDB_NEEDED ". The shell tool `stplugin` "
		"works anyway, and so does `st_export --output FILE`, "
		"whose core shows each coroutine as a thread in any GDB",
		what);
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
static bool enter(struct target *target, const struct switch_plan *plan,
		  size_t *level, struct error *err)
{
	(void)target, (void)plan, (void)level;
	return refuse("that", err);
}

/* An old GDB cannot stop the expression from calling a function. */
static bool show_with_object(const char *object, const char *expression,
			     struct text *out, struct error *err)
{
	(void)object, (void)expression, (void)out;
	return error_set(err, "--print needs " GDB_NEEDED);
}

const struct debugger gdb_old_debugger = {
	.evaluate = gdb_evaluate,
	.switched = gdb_switch_coroutine,
	.enter = enter,
	.leave = gdb_switch_leave,
	.bind = gdb_values_bind,
	.keep_object = gdb_values_keep,
	.show_with_object = show_with_object,
};

bool gdb_old_check(const struct command *command, struct error *err)
{
	bool resumes = command == &command_pmu_stat ||
		       command == &command_pmu_record ||
		       command == &command_pmu_trace;

	return (!resumes && !command->needs_debugger) ||
	       refuse(command->name, err);
}

static bool is_in_batch_mode(void)
{
	char line[1 << 16];
	size_t size = process_read_file(getpid(), getpid(), "cmdline", line,
					sizeof(line) - 1);

	line[size] = '\0';
	for (char *word = line;
	     word < line + size && !string_is(word, "--args");
	     word += strlen(word) + 1)
		if (string_starts_any(word, "-batch", "--batch"))
			return true;
	return false;
}

/* GDB has detached from its target by now, so _exit is safe. */
static void exit_with_failure(int status, void *unused)
{
	(void)unused;
	if (status == 0 && has_failed && is_in_batch_mode()) {
		fflush(NULL);
		_exit(EXIT_FAILURE);
	}
}

void gdb_old_note_outcome(bool ok)
{
	static bool is_registered;

	has_failed = !ok;
	if (has_failed && !is_registered)
		is_registered = on_exit(exit_with_failure, NULL) == 0;
}
