#include "base/error.h"

#include "base/util.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Room for the cause and a command's usage, which come last in a message. */
enum { TAIL_BYTES = 600 };

/* Drop the middle of WHOLE, between characters of UTF-8. */
static void shorten(struct error *err, const char *whole, size_t length)
{
	int head = sizeof(err->text) - sizeof("...") - TAIL_BYTES;
	const char *tail = whole + length - TAIL_BYTES;

	while (head && utf8_continues(whole[head]))
		head--;
	while (utf8_continues(*tail))
		tail++;
	snprintf(err->text, sizeof(err->text), "%.*s...%s", head, whole, tail);
}

void error_fill(struct error *err, enum error_kind kind, const char *format,
		...)
{
	va_list args;
	char *whole;

	err->kind = kind;
	va_start(args, format);
	size_t length = vsnprintf(err->text, sizeof(err->text), format, args);
	va_end(args);
	if (length < sizeof(err->text))
		return;

	va_start(args, format);
	if (vasprintf(&whole, format, args) >= 0) {
		shorten(err, whole, length);
		free(whole);
	}
	va_end(args);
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
