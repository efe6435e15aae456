#include "gdb/hooks.h"

#include "gdb/gdb.h"

static const char *const resuming_hooks[] = {
	"hook-advance", "hook-continue", "hook-finish", "hook-jump",
	"hook-next",	"hook-nexti",	 "hook-return", "hook-signal",
	"hook-step",	"hook-stepi",	 "hook-until",
};

static const char *const leaving_hooks[] = {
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
static bool add_definition(const char *hook, const char *argument,
			   struct text *script, struct error *err)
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
		    GDB_HOOK_COMMAND, argument, body);
	return true;
}

bool gdb_hooks_install(struct error *err)
{
	AUTO_TEXT struct text script = { 0 };
	bool ok = add_definition("hook-stop", GDB_HOOK_STOPPED, &script, err);

	for (size_t i = 0; ok && i < COUNT_OF(resuming_hooks); i++)
		ok = add_definition(resuming_hooks[i], GDB_HOOK_RESUMES,
				    &script, err);
	for (size_t i = 0; ok && i < COUNT_OF(leaving_hooks); i++)
		ok = add_definition(leaving_hooks[i], "", &script, err);
	if (!ok)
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
