#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_fill(struct error *err, enum error_kind kind, const char *format,
		...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(err->text, sizeof(err->text), format, args);
	va_end(args);
	err->kind = kind;
}

void error_prefix(struct error *err, const char *format, ...)
{
	if (err->kind == ERROR_INTERRUPTED)
		return;

	struct error cause = *err;
	char attempt[sizeof(err->text)];
	va_list args;

	va_start(args, format);
	vsnprintf(attempt, sizeof(attempt), format, args);
	va_end(args);
	error_fill(err, cause.kind, "%s: %s", attempt, cause.text);
}
