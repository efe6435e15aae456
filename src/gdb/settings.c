#include "gdb/settings.h"

#include "gdb/gdb.h"

#include <ctype.h>

bool gdb_setting_is(const char *name, const char *value)
{
	AUTO_TEXT struct text shown = { 0 };
	struct error ignored;

	return gdb_setting(name, &shown, &ignored) &&
	       string_is(text_string(&shown), value);
}

size_t gdb_setting_limit(const char *name)
{
	AUTO_TEXT struct text shown = { 0 };
	struct error ignored;

	gdb_setting(name, &shown, &ignored);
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

/* These end the window: GDB's own, those of a crash, and job control. */
static bool is_left_alone(const char *name)
{
	static const char *const names[] = {
		"SIGINT",  "SIGTRAP", "SIGSEGV", "SIGBUS",
		"SIGILL",  "SIGFPE",  "SIGABRT", "SIGSYS",
		"SIGSTOP", "SIGTSTP", "SIGTTIN", "SIGTTOU",
	};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (string_is(name, names[i]))
			return true;
	return !string_starts(name, "SIG");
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

		if (prints && !is_left_alone(name))
			text_printf(stops ? &stopping : &printing, " %s", name);
	}
	if (stopping.length)
		text_printf(undo, "handle%s stop\n", stopping.data);
	if (printing.length)
		text_printf(undo, "handle%s print\n", printing.data);
	return gdb_capture(NULL, err, "handle%s%s noprint",
			   text_string(&stopping), text_string(&printing));
}

/* A row is `2  hw watchpoint  keep y  ...`; one of its locations is `2.1`. */
bool gdb_settings_mute(uint64_t spared, struct text *undo, struct error *err)
{
	AUTO_TEXT struct text table = { 0 };
	const char *muted = NULL;

	if (!gdb_capture(&table, err, "info breakpoints"))
		return false;
	for (char *rest = table.data, *row; (row = gdb_next_line(&rest));) {
		static const char counted[] = "\tdisable after next ";

		/* `enable` alone forgets the number of hits that are left. */
		if (muted && string_starts(row, counted))
			text_printf(undo, "enable count %lu %s\n",
				    strtoul(row + strlen(counted), NULL, 10),
				    muted);
		if (!isdigit((unsigned char)*row))
			continue;
		muted = NULL;

		const char *number = gdb_next_word(&row);
		const char *word;

		do
			word = gdb_next_word(&row);
		while (*word && strlen(word) > 1);
		if (strchr(number, '.') || !string_is(word, "y") ||
		    strtoull(number, NULL, 10) == spared)
			continue;
		muted = number;
		text_printf(undo, "enable %s\n", number);
		if (!gdb_capture(NULL, err, "disable %s", number))
			return false;
	}
	return true;
}

void gdb_settings_undo(struct text *undo)
{
	struct error err;

	for (char *rest = undo->data, *line; (line = gdb_next_line(&rest));)
		gdb_insist(line, &err);
	text_fini(undo);
}
