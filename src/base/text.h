/*
 * A growable string. A zeroed one is empty. A lack of memory sets FAILED and
 * the flag of no_memory.h. Check FAILED before acting on the contents.
 */
#pragma once

#include "base/error.h"
#include "base/util.h"

#include <stdint.h>

struct text {
	char *data;
	size_t length, capacity;
	bool failed;
};

#define AUTO_TEXT CLEANUP(text_fini)

void text_fini(struct text *text);

/* The contents so far, never NULL. Valid until TEXT next changes. */
const char *text_string(const struct text *text);
void text_clear(struct text *text);

void text_add_bytes(struct text *text, const void *bytes, size_t size);
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);

static inline void text_add(struct text *text, const char *string)
{
	text_add_bytes(text, string, strlen(string));
}

/* Several times faster than text_printf, for what is printed on every row. */
void text_add_hex(struct text *text, uint64_t value);
void text_add_decimal(struct text *text, uint64_t value);

/* Add VALUE in binary, as SIZE bytes: 1 to 8. */
void text_add_uint(struct text *text, unsigned size, bool big_endian,
		   uint64_t value);

/* Round up, in the largest unit that gives 2 or more: `90m`, not `2h`. */
void text_add_duration(struct text *text, uint64_t microseconds);

/* The same, but round down. */
void text_add_elapsed(struct text *text, uint64_t microseconds);

/* Format VALUE as printf would, but with a decimal point in any locale. */
void text_add_real(struct text *text, const char *format, double value);

/*
 * Add an untrusted string, escaped, as valid UTF-8. For a terminal, control
 * characters and invalid bytes become \xNN. For JSON, the result is quoted, and
 * invalid bytes become U+FFFD.
 */
void text_add_printable(struct text *text, const char *string);
void text_add_json(struct text *text, const char *string);

/* Add the untrusted STRING between BEFORE and AFTER, if it is not NULL. */
void text_add_between(struct text *text, const char *before, const char *string,
		      const char *after);

/* As text_add_printable, but keep the newlines. This overwrites LINES. */
void text_add_printable_lines(struct text *text, char *lines);
