#include "base/text.h"

#include "base/bytes.h"
#include "base/headroom.h"
#include "base/no_memory.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>

void text_fini(struct text *text)
{
	free(text->data);
	*text = (struct text){ 0 };
}

const char *text_string(const struct text *text)
{
	return text->length ? text->data : "";
}

void text_clear(struct text *text)
{
	text->length = 0;
}

static bool reserve(struct text *text, size_t more)
{
	size_t needed = text->length + more + 1;

	if (needed <= text->capacity)
		return true;

	char *grown = headroom_to_grow(needed * 2)
			      ? realloc(text->data, needed * 2)
			      : NULL;

	if (!grown) {
		text->failed = true;
		return no_memory_note();
	}
	text->data = grown;
	text->capacity = needed * 2;
	return true;
}

void text_add_bytes(struct text *text, const void *bytes, size_t size)
{
	if (!size || !reserve(text, size))
		return;
	memcpy(text->data + text->length, bytes, size);
	text->length += size;
	text->data[text->length] = '\0';
}

void text_printf(struct text *text, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	int size = vsnprintf(NULL, 0, format, args);
	va_end(args);
	if (size <= 0 || !reserve(text, size))
		return;

	va_start(args, format);
	vsnprintf(text->data + text->length, (size_t)size + 1, format, args);
	va_end(args);
	text->length += size;
}

static inline void add_digits(struct text *text, uint64_t value, unsigned base)
{
	char digits[20];
	size_t at = sizeof(digits);

	do {
		digits[--at] = "0123456789abcdef"[value % base];
		value /= base;
	} while (value);
	text_add_bytes(text, digits + at, sizeof(digits) - at);
}

void text_add_hex(struct text *text, uint64_t value)
{
	text_add(text, "0x");
	add_digits(text, value, 16);
}

void text_add_decimal(struct text *text, uint64_t value)
{
	add_digits(text, value, 10);
}

void text_add_uint(struct text *text, unsigned size, bool big_endian,
		   uint64_t value)
{
	uint8_t bytes[8];

	bytes_store(bytes, size, big_endian, value);
	text_add_bytes(text, bytes, size);
}

/* The length of the UTF-8 character at AT, or 0 if it is malformed. */
static size_t decode(const unsigned char *at, uint32_t *code)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };

	*code = at[0];
	if (at[0] < 0x80)
		return 1;
	if (at[0] < 0xc0 || at[0] >= 0xf8)
		return 0;

	size_t size = 2 + (at[0] >= 0xe0) + (at[0] >= 0xf0);

	*code &= 0x7f >> size;
	for (size_t i = 1; i < size; i++) {
		if (!utf8_continues(at[i]))
			return 0;
		*code = *code << 6 | (at[i] & 0x3f);
	}

	bool surrogate = *code >= 0xd800 && *code <= 0xdfff;

	if (*code < smallest[size] || *code > 0x10ffff || surrogate)
		return 0;
	return size;
}

/* Control characters, line separators, and those that reverse the text. */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) ||
	       (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

static void add_escaped(struct text *text, const char *string, bool json)
{
	const unsigned char *plain = (const unsigned char *)string;
	const unsigned char *at = plain;

	while (*at) {
		uint32_t code;
		size_t size = decode(at, &code);
		bool quoting = json && (code == '"' || code == '\\');

		if (size && !is_control(code) && !quoting) {
			at += size;
			continue;
		}
		text_add_bytes(text, plain, at - plain);
		if (!json)
			text_printf(text, "\\x%02x", *at);
		else if (size && quoting)
			text_printf(text, "\\%c", *at);
		else
			text_printf(text, "\\u%04x", size ? code : 0xfffd);
		at += json && size ? size : 1;
		plain = at;
	}
	text_add_bytes(text, plain, at - plain);
}

void text_add_printable(struct text *text, const char *string)
{
	add_escaped(text, string, false);
}

void text_add_printable_lines(struct text *text, char *lines)
{
	while (lines) {
		text_add_printable(text, strsep(&lines, "\n"));
		text_add(text, lines ? "\n" : "");
	}
}

void text_add_between(struct text *text, const char *before, const char *string,
		      const char *after)
{
	if (!string)
		return;
	text_add(text, before);
	text_add_printable(text, string);
	text_add(text, after);
}

void text_add_json(struct text *text, const char *string)
{
	text_add(text, "\"");
	add_escaped(text, string, true);
	text_add(text, "\"");
}

void text_add_real(struct text *text, const char *format, double value)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
	locale_t previous = uselocale(plain);

	text_printf(text, format, value);
	uselocale(previous);
	if (plain)
		freelocale(plain);
}

static const struct time_unit {
	uint64_t size;
	const char *name;
} time_units[] = {
	{ 3600000000, "h" }, { 60000000, "m" }, { 1000000, "s" },
	{ 1000, "ms" },	     { 1, "us" },
};

static const struct time_unit *unit_for(uint64_t microseconds)
{
	const struct time_unit *unit = time_units;

	while (unit->size > 1 && microseconds < 2 * unit->size)
		unit++;
	return unit;
}

void text_add_duration(struct text *text, uint64_t microseconds)
{
	const struct time_unit *unit = unit_for(microseconds);

	text_add_decimal(text, (microseconds + unit->size - 1) / unit->size);
	text_add(text, unit->name);
}

void text_add_elapsed(struct text *text, uint64_t microseconds)
{
	const struct time_unit *unit = unit_for(microseconds);

	text_add_decimal(text, microseconds / unit->size);
	text_add(text, unit->name);
}
