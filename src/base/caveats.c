#include "base/caveats.h"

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
}

void caveats_warn(struct caveats *caveats, const char *format, ...)
{
	char message[sizeof(((struct error *)0)->text)];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);

	if (caveats->warnings.count >= WARNINGS_MAX)
		strcpy(message, "further warnings are left out");
	array_each (warning, &caveats->warnings)
		if (string_is(*warning, message))
			return;

	char *copy = strdup(message);

	if (!copy || !array_add(&caveats->warnings, copy)) {
		free(copy);
		caveats->incomplete = true;
	}
}
