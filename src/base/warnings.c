#include "base/warnings.h"

#include "base/no_memory.h"
#include "base/util.h"

#include <stdarg.h>
#include <stdio.h>

enum { WARNINGS_MAX = 32 };

void warnings_fini(struct warnings *warnings)
{
	array_fini_owned(&warnings->messages);
	warnings->damage = NULL;
}

/* Return the stored copy of MESSAGE. */
static const char *keep(struct warnings *warnings, const char *message)
{
	if (warnings->messages.count >= WARNINGS_MAX)
		message = "further warnings are left out";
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

void warnings_note(struct warnings *warnings, bool is_damage,
		   const char *format, ...)
{
	char message[sizeof(((struct error *)0)->text)];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);

	const char *kept = keep(warnings, message);

	warnings->incomplete |= is_damage;
	if (is_damage && !warnings->damage)
		warnings->damage = kept;
}
