#include "gdb/breakpoints.h"

#include "gdb/gdb.h"

#include <ctype.h>

/* Skip an address that GDB cannot read: it cannot insert a breakpoint there. */
static bool add(struct traps *traps, struct trap trap, struct error *err)
{
	if (!gdb_read(trap.address, trap.code, sizeof(trap.code), err))
		return err->kind != ERROR_INTERRUPTED;
	return array_add(&traps->list, trap) || error_no_memory(err);
}

/*
 * A row reads `-1  shlib events  keep y  0x7f12 ...`. Internal breakpoints have
 * negative numbers. Locations may follow, in rows such as `-1.2  y  0x7f34`.
 */
bool gdb_traps_list(struct traps *traps, struct error *err)
{
	AUTO_TEXT struct text table = { 0 };
	bool is_loaders = false;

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
			is_loaders = string_starts(type + strspn(type, " "),
						   "shlib events");
		do
			word = gdb_next_word(&row);
		while (*word && !string_is(word, "y") && !string_is(word, "n"));
		traps->user_has_some |=
			number > 0 && !is_location && string_is(word, "y");

		struct trap trap = { strtoull(gdb_next_word(&row), NULL, 0),
				     .is_loaders = is_loaders };

		if (trap.address && !add(traps, trap, err))
			return false;
	}
	return true;
}

/* GDB does both whenever this path is set, even to its current value. */
bool gdb_traps_renew(struct error *err)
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
