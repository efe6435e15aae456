#include "base/warnings.h"

#include "base/util.h"

#include <stdarg.h>
#include <stdio.h>

enum {
	WARNINGS_MAX = 32
};

void caveats_fini(struct caveats *caveats)
{
	array_each (warning, &caveats->warnings)
		free(*warning);
	array_fini(&caveats->warnings);
	caveats->damage = NULL;
}

/* Return the warning as it is kept. */
static PRINTF_LIKE(2, 0) const
	char *add(struct caveats *caveats, const char *format, va_list args)
{
	char message[sizeof(((struct error *)0)->text)];

	vsnprintf(message, sizeof(message), format, args);
	if (caveats->warnings.count >= WARNINGS_MAX)
		strcpy(message, "further warnings are left out");
	array_each (warning, &caveats->warnings)
		if (string_is(*warning, message))
			return *warning;

	char *copy = strdup(message);

	if (copy && array_add(&caveats->warnings, copy))
		return copy;
	free(copy);
	caveats->incomplete = true;
	return "out of memory";
}

void caveats_warn(struct caveats *caveats, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add(caveats, format, args);
	va_end(args);
}

void caveats_missing(struct caveats *caveats, const char *format, ...)
{
	va_list args;

	va_start(args, format);

	const char *warning = add(caveats, format, args);

	va_end(args);
	caveats->incomplete = true;
	caveats->damage = caveats->damage ?: warning;
}
