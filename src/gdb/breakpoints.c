#include "gdb/breakpoints.h"

#include "gdb/gdb.h"

#include <ctype.h>

/* Skip an address that GDB cannot read: it cannot insert a breakpoint there. */
static bool add(struct breakpoints *breakpoints, struct breakpoint breakpoint,
		struct error *err)
{
	if (!gdb_read(breakpoint.address, breakpoint.code,
		      sizeof(breakpoint.code), err))
		return err->kind != ERROR_INTERRUPTED;
	return array_add(&breakpoints->list, breakpoint) ||
	       error_no_memory(err);
}

/*
 * A row reads `-1  shlib events  keep y  0x7f12 ...`. Internal breakpoints have
 * negative numbers. Locations may follow, in rows such as `-1.2  y  0x7f34`.
 */
bool gdb_breakpoints_list(struct breakpoints *breakpoints, struct error *err)
{
	AUTO_TEXT struct text table = { 0 };
	bool in_loader = false;

	if (!gdb_capture(&table, err, "maintenance info breakpoints"))
		return false;
	for (char *rest = table.data, *row; (row = gdb_next_line(&rest));) {
		char *type;
		long number = strtol(row, &type, 10);
		bool is_location = *type == '.';
		const char *word;

		if (*row == ' ' || *row == '\t' || !number)
			continue;
		if (!is_location)
			in_loader = string_starts(type + strspn(type, " "),
						  "shlib events");
		do
			word = gdb_next_word(&row);
		while (*word && !string_is(word, "y") && !string_is(word, "n"));
		breakpoints->user_has_enabled |=
			number > 0 && !is_location && string_is(word, "y");

		struct breakpoint breakpoint = { strtoull(gdb_next_word(&row),
							  NULL, 0),
						 .in_loader = in_loader };

		if (breakpoint.address && !add(breakpoints, breakpoint, err))
			return false;
	}
	return true;
}

/* GDB does both whenever this path is set, even to its current value. */
bool gdb_breakpoints_reset(struct error *err)
{
	AUTO_TEXT struct text command = { 0 };

	text_add(&command, "set solib-search-path ");
	return gdb_setting("solib-search-path", &command, err) &&
	       gdb_insist(text_string(&command), err);
}

/* A row reads `2  hw watchpoint  keep y  ...`. Its locations are `2.1`, ... */
bool gdb_breakpoints_disable(uint64_t kept, struct text *undo,
			     struct error *err)
{
	AUTO_TEXT struct text table = { 0 };
	const char *disabled = NULL;

	if (!gdb_capture(&table, err, "info breakpoints"))
		return false;
	for (char *rest = table.data, *row; (row = gdb_next_line(&rest));) {
		static const char counted[] = "\tdisable after next ";

		/* `enable` alone forgets the number of hits that are left. */
		if (disabled && string_starts(row, counted))
			text_printf(undo, "enable count %lu %s\n",
				    strtoul(row + strlen(counted), NULL, 10),
				    disabled);
		if (!isdigit((unsigned char)*row))
			continue;
		disabled = NULL;

		const char *number = gdb_next_word(&row);
		const char *word;

		do
			word = gdb_next_word(&row);
		while (*word && strlen(word) > 1);
		if (strchr(number, '.') || !string_is(word, "y") ||
		    strtoull(number, NULL, 10) == kept)
			continue;
		disabled = number;
		text_printf(undo, "enable %s\n", number);
		if (!gdb_capture(NULL, err, "disable %s", number))
			return false;
	}
	return true;
}
