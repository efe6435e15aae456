#include "gdb/values.h"

#include "gdb/dialect.h"
#include "gdb/gdb.h"

#include <ctype.h>

/* Whether NAME is safe to put between single quotes in a GDB expression. */
static bool is_quotable(const char *name)
{
	for (; *name; name++)
		if (!isalnum((unsigned char)*name) &&
		    !strchr("_:<>,*&()[]- ", *name))
			return false;
	return true;
}

static bool add_to_history(const char *class, uint64_t address,
			   struct text *name, struct error *err)
{
	AUTO_TEXT struct text shown = { 0 };
	const char *quote = class ? "'" : "";

	if (!gdb_capture(&shown, err, "%sprint/x (%s%s%s *) %#" PRIx64,
			 gdb_dialect->read_only, quote, class ?: "void", quote,
			 address))
		return false;

	/* A warning about the language may come first. */
	const char *number = strchr(text_string(&shown), '$');

	if (!number)
		return error_set(err, "GDB did not keep the value");
	text_add_bytes(name, number, 1 + strspn(number + 1, "0123456789"));
	return true;
}

bool gdb_values_keep(const char *class, uint64_t address, struct text *name,
		     struct error *err)
{
	if (class && is_quotable(class)) {
		if (add_to_history(class, address, name, err))
			return true;
		if (err->kind == ERROR_INTERRUPTED)
			return false;
	}
	return add_to_history(NULL, address, name, err);
}

bool gdb_values_show(const char *object, const char *expression,
		     struct text *out, struct error *err)
{
	static const char notice[] =
		"Warning: the current language does not match this frame.\n";

	if (strchr(expression, '\n'))
		return error_set(err, "an expression must be one line");
	if (!gdb_capture(NULL, err, "set variable $obj = %s", object))
		return false;

	AUTO_TEXT struct text shown = { 0 };

	if (!gdb_capture(&shown, err, "%soutput %s", gdb_dialect->read_only,
			 expression))
		return false;

	const char *value = text_string(&shown);

	text_add(out,
		 value + (string_starts(value, notice) ? strlen(notice) : 0));
	return true;
}

bool gdb_values_bind(const char *name, const char *class, uint64_t address)
{
	if (class && is_quotable(class) &&
	    gdb_capture(NULL, IGNORE_ERROR, "%sset $%s = ('%s' *) %#" PRIx64,
			gdb_dialect->read_only, name, class, address))
		return true;
	gdb_capture(NULL, IGNORE_ERROR, "%sset $%s = $_stplugin_void",
		    gdb_dialect->read_only, name);
	return false;
}
