#include "gdb/hooks.h"

#include "gdb/gdb.h"

static const char *const hooks[] = {
	/* Commands that run the target. */
	"hook-advance",
	"hook-continue",
	"hook-finish",
	"hook-jump",
	"hook-next",
	"hook-nexti",
	"hook-return",
	"hook-signal",
	"hook-step",
	"hook-stepi",
	"hook-until",
	"hook-stop",
	/* Commands that select another thread. */
	"hook-inferior",
	"hook-thread",
	"thread hook-apply",
	"thread apply hook-all",
	/* Commands that replace or drop the target. */
	"hook-attach",
	"hook-core-file",
	"hook-detach",
	"hook-disconnect",
	"hook-kill",
	"hook-run",
	"hook-start",
	"hook-starti",
	"target hook-core",
	/* `define` could replace any of the hooks above. */
	"hook-define",
};

/* Add to SCRIPT the definition that HOOK needs, if any. */
static bool add_definition(const char *hook, struct text *script,
			   struct error *err)
{
	AUTO_TEXT struct text shown = { 0 };

	/* Any other failure means that the user has no such hook. */
	if (!gdb_capture(&shown, err, "show user %s", hook) &&
	    (err->kind == ERROR_INTERRUPTED || shown.failed))
		return false;

	const char *heading_end = strchr(text_string(&shown), '\n');
	const char *body = heading_end ? heading_end + 1 : "";

	if (string_starts(body + strspn(body, " "), GDB_HOOK_COMMAND))
		return true;
	text_printf(script, "define %s\n%s %s\n%s\nend\n", hook,
		    GDB_HOOK_COMMAND,
		    string_is(hook, "hook-stop") ? GDB_HOOK_STOPPED : "", body);
	return true;
}

bool gdb_hooks_install(struct error *err)
{
	AUTO_TEXT struct text script = { 0 };

	for (size_t i = 0; i < COUNT_OF(hooks); i++)
		if (!add_definition(hooks[i], &script, err))
			return false;
	if (!script.length && !script.failed)
		return true;
	return gdb_source(&script, err) ||
	       error_wrap(err, "cannot define GDB's hooks");
}

static unsigned suspensions;

void gdb_hooks_suspend(void)
{
	suspensions++;
}

void gdb_hooks_resume(void)
{
	suspensions--;
}

bool gdb_hooks_suspended(void)
{
	return suspensions > 0;
}
