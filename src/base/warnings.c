#include "base/warnings.h"

#include "base/no_memory.h"
#include "base/util.h"

#include <stdarg.h>
#include <stdio.h>

enum {
	WARNINGS_MAX = 32
};

void warnings_fini(struct warnings *warnings)
{
	array_fini_owned(&warnings->messages);
	warnings->damage = NULL;
}

/* Return the stored copy of the warning. */
PRINTF_LIKE(2, 0)
static const char *add(struct warnings *warnings, const char *format,
		       va_list args)
{
	char message[sizeof(((struct error *)0)->text)];

	vsnprintf(message, sizeof(message), format, args);
	if (warnings->messages.count >= WARNINGS_MAX)
		strcpy(message, "further warnings are left out");
	array_each (warning, &warnings->messages)
		if (string_is(*warning, message))
			return *warning;

	char *copy = strdup(message);

	if (copy && array_add(&warnings->messages, copy))
		return copy;
	free(copy);
	no_memory_note();
	return "out of memory";
}

void warnings_add(struct warnings *warnings, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add(warnings, format, args);
	va_end(args);
}

void warnings_add_damage(struct warnings *warnings, const char *format, ...)
{
	va_list args;

	va_start(args, format);

	const char *warning = add(warnings, format, args);

	va_end(args);
	warnings->incomplete = true;
	warnings->damage = warnings->damage ?: warning;
}
