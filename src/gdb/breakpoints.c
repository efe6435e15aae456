#include "gdb/breakpoints.h"

#include "gdb/gdb.h"

/* One that GDB cannot read, it cannot insert either. */
static bool add(struct traps *traps, struct trap trap, struct error *err)
{
	if (!gdb_read(trap.address, trap.code, sizeof(trap.code), err))
		return err->kind != ERROR_INTERRUPTED;
	return array_add(&traps->list, trap) || error_no_memory(err);
}

/*
 * A row is `-1  shlib events  keep y  0x7f12 ...`, where GDB's own numbers are
 * negative. Rows such as `-1.2  y  0x7f34` may follow it with its locations.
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

/* Setting the path does both, even when its value stays the same. */
bool gdb_traps_renew(struct error *err)
{
	AUTO_TEXT struct text command = { 0 };

	text_add(&command, "set solib-search-path ");
	return gdb_setting("solib-search-path", &command, err) &&
	       gdb_insist(text_string(&command), err);
}
