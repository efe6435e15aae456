#include "gdb/settings.h"

#include "gdb/gdb.h"

bool gdb_setting_is(const char *name, const char *value)
{
	AUTO_TEXT struct text shown = { 0 };

	return gdb_setting(name, &shown, IGNORE_ERROR) &&
	       string_is(text_string(&shown), value);
}

size_t gdb_setting_limit(const char *name)
{
	AUTO_TEXT struct text shown = { 0 };

	gdb_setting(name, &shown, IGNORE_ERROR);
	return strtoul(text_string(&shown), NULL, 10);
}

bool gdb_settings_change(const char *name, const char *value, struct text *undo,
			 struct error *err)
{
	AUTO_TEXT struct text was = { 0 };

	if (!gdb_setting(name, &was, err))
		return false;
	if (string_is(text_string(&was), value))
		return true;
	text_printf(undo, "set %s %s\n", name, text_string(&was));
	return gdb_capture(NULL, err, "set %s %s", name, value);
}

/* Signals that must still stop the program: GDB's, crashes and job control. */
static bool must_stop(const char *name)
{
	return !string_starts(name, "SIG") ||
	       string_is_any(name, "SIGINT", "SIGTRAP", "SIGSEGV", "SIGBUS",
			     "SIGILL", "SIGFPE", "SIGABRT", "SIGSYS", "SIGSTOP",
			     "SIGTSTP", "SIGTTIN", "SIGTTOU");
}

bool gdb_settings_pass_signals(struct text *undo, struct error *err)
{
	AUTO_TEXT struct text table = { 0 };
	AUTO_TEXT struct text stopping = { 0 };
	AUTO_TEXT struct text printing = { 0 };

	if (!gdb_capture(&table, err, "info signals"))
		return false;
	for (char *rest = table.data, *row; (row = gdb_next_line(&rest));) {
		const char *name = gdb_next_word(&row);
		bool stops = string_is(gdb_next_word(&row), "Yes");
		bool prints = string_is(gdb_next_word(&row), "Yes");

		if (prints && !must_stop(name))
			text_printf(stops ? &stopping : &printing, " %s", name);
	}
	if (stopping.length)
		text_printf(undo, "handle%s stop\n", stopping.data);
	if (printing.length)
		text_printf(undo, "handle%s print\n", printing.data);
	return gdb_capture(NULL, err, "handle%s%s noprint",
			   text_string(&stopping), text_string(&printing));
}

void gdb_settings_undo(struct text *undo)
{
	for (char *rest = undo->data, *line; (line = gdb_next_line(&rest));)
		gdb_insist(line, IGNORE_ERROR);
	text_fini(undo);
}
