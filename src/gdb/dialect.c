#include "gdb/dialect.h"

#include "base/interrupt.h"
#include "gdb/gdb.h"
#include "gdb/mi.h"

#include <fcntl.h>
#include <stdio.h>

static struct gdb_dialect dialect;
static bool has_old_python;

/*
 * GDB prints notices of a stop or a new selection even while its output is
 * captured. This prefix suppresses them. Before GDB 12 it is empty.
 */
static const char *quietly;

const struct gdb_dialect *const gdb_dialect = &dialect;

/* Look for WORD, because TOPIC may be an abbreviation of another command. */
static bool help_has(const char *topic, const char *word)
{
	AUTO_TEXT struct text help = { 0 };

	return gdb_capture(&help, IGNORE_ERROR, "help %s", topic) &&
	       strstr(text_string(&help), word);
}

bool gdb_dialect_learn(struct error *err)
{
	static bool learnt;

	if (learnt)
		return true;

	bool since_9 = help_has("with", "SETTING");
	bool since_10 = help_has("add-inferior", "-no-connection");
	bool since_11 = help_has("maintenance flush", "dcache");
	bool since_12 = help_has("set suppress-cli-notifications", "suppress");

	quietly = since_12 ? "with suppress-cli-notifications on -- " : "";
	dialect = (struct gdb_dialect){
		.is_old = !since_9 || has_old_python,
		.takes_ctrl_c = since_10,
		.no_frame_limit =
			since_9 ? "with backtrace limit unlimited -- " : "",
		.read_only = since_9 ? "with language c++ -- "
				       "with may-call-functions off -- "
				       "with may-write-memory off -- "
				     : "",
		.flush_registers = since_11 ? "maintenance flush register-cache"
					    : "flushregs",
		/* Setting the size of the cache empties it. */
		.flush_memory = since_11 ? "maintenance flush dcache"
					 : "with dcache size 4096 -- echo",
		/* GDB 9 and 10 take no other argument with ALLOBJ. */
		.list_text =
			since_11
				? "maintenance info sections -all-objects .text"
				: "maintenance info sections ALLOBJ",
	};
	learnt = interrupt_check(err);
	return learnt;
}

void stplugin_note_old_python(void)
{
	has_old_python = true;
}

bool gdb_dialect_silence(uint64_t breakpoint, struct error *err)
{
	AUTO_TEXT struct text script = { 0 };

	if (*quietly)
		return true;
	text_printf(&script, "commands %" PRIu64 "\nsilent\nend\n", breakpoint);
	return gdb_source(&script, err);
}

/*
 * While standard output is reserved for data, send GDB's notices to standard
 * error. Return a copy of the original standard output, or -1.
 */
static int divert_notices(void)
{
	if (*quietly || !gdb_is_diverted() || gdb_mi_is_listening())
		return -1;

	int saved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

	fflush(stdout);
	if (saved >= 0)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	return saved;
}

bool gdb_dialect_resume(const char *command, struct text *out,
			struct error *err)
{
	AUTO_CLOSE int saved_stdout = divert_notices();
	bool ok = gdb_capture(out, err, "with confirm off -- %s%s", quietly,
			      command);

	if (saved_stdout >= 0) {
		fflush(stdout);
		dup2(saved_stdout, STDOUT_FILENO);
	}
	return ok;
}

bool gdb_dialect_select_thread(int number, struct error *err)
{
	/* Python switches silently, and `thread` then sees no change. */
	if (!*quietly)
		gdb_capture(NULL, err,
			    "python [thread.switch() for thread in "
			    "gdb.selected_inferior().threads() if "
			    "thread.num == %d]",
			    number);
	return gdb_capture(NULL, err, "%sthread %d", quietly, number);
}

/* `set logging enabled` is new in GDB 12. */
bool gdb_dialect_is_logging(void)
{
	AUTO_TEXT struct text shown = { 0 };

	if (gdb_setting("logging enabled", &shown, IGNORE_ERROR))
		return string_is(text_string(&shown), "on");
	return gdb_capture(&shown, IGNORE_ERROR, "show logging") &&
	       strstr(text_string(&shown), "Currently logging to");
}

/* `info inferiors` shows this only since GDB 10. Before 7.8 it is `child`. */
bool gdb_dialect_is_native(bool *out, struct error *err)
{
	AUTO_TEXT struct text stack = { 0 };

	if (!gdb_capture(&stack, err, "maintenance print target-stack"))
		return false;
	*out = strstr(text_string(&stack), "- native (") ||
	       strstr(text_string(&stack), "- child (");
	return true;
}

/*
 * A heading reads "LABEL `PATH', file type elf64-x86-64." Before GDB 11 the
 * line breaks after LABEL, and an object file has only "  LABEL PATH".
 */
const char *gdb_dialect_heading(char *line, char **rest, const char *label)
{
	if (string_starts(line, "  ") && string_starts(line + 2, label))
		return line + strlen("  ") + strlen(label) + strlen(" ");
	if (!string_starts(line, label) ||
	    (string_is(line, label) && !(line = gdb_next_line(rest))))
		return NULL;

	char *path = strchr(line, '`');
	char *end = strrchr(line, '\'');

	if (!path || !end || end < path)
		return NULL;
	*end = '\0';
	return path + 1;
}
