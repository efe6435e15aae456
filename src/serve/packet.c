#include "serve/packet.h"

#include "base/bytes.h"

#include <ctype.h>
#include <stdlib.h>

enum {
	CTRL_C = 3,
	ESCAPE_MASK = 0x20,
	RUN_BIAS = 29, /* a run's count is one printable character */
	RUN_MIN = 8,   /* shorter runs would need `#` or `$` for it */
	RUN_MAX = '~' - RUN_BIAS,
};

static const char hex_digits[] = "0123456789abcdef";

enum packet_event packet_parse(struct packet_parser *parser, char byte)
{
	uint8_t sum;

	if (byte == '$') {
		text_clear(&parser->body);
		parser->sum = 0;
		parser->state = PARSER_BODY;
		return PACKET_PENDING;
	}
	switch (parser->state) {
	case PARSER_OUTSIDE:
		return byte == CTRL_C ? PACKET_INTERRUPT : PACKET_PENDING;
	case PARSER_BODY:
		if (byte == '#') {
			parser->state = PARSER_SUM;
		} else if (parser->body.length <= PACKET_MAX) {
			parser->sum += byte;
			text_add_bytes(&parser->body, &byte, 1);
		}
		return PACKET_PENDING;
	case PARSER_SUM:
		parser->digits[0] = byte;
		parser->state = PARSER_SUM_END;
		return PACKET_PENDING;
	default:
		parser->digits[1] = byte;
		parser->state = PARSER_OUTSIDE;
		return packet_read_hex(parser->digits, &sum, 1) &&
				       sum == parser->sum &&
				       parser->body.length <= PACKET_MAX &&
				       !parser->body.failed
			       ? PACKET_WHOLE
			       : PACKET_DAMAGED;
	}
}

void packet_frame(const struct text *body, bool compressed, struct text *out)
{
	const char *bytes = text_string(body);
	size_t first = out->length + 1;
	size_t unwritten = 0;
	uint8_t sum = 0;

	text_add(out, "$");
	for (size_t at = 0; compressed && at < body->length; at++) {
		size_t run = 0;

		while (run < RUN_MAX && at + run + 1 < body->length &&
		       bytes[at + run + 1] == bytes[at])
			run++;
		if (run < RUN_MIN)
			continue;
		text_add_bytes(out, bytes + unwritten, at + 1 - unwritten);
		text_add_bytes(out, (char[]){ '*', (char)(run + RUN_BIAS) }, 2);
		at += run;
		unwritten = at + 1;
	}
	text_add_bytes(out, bytes + unwritten, body->length - unwritten);
	for (size_t at = first; at < out->length; at++)
		sum += out->data[at];
	text_add(out, "#");
	packet_add_hex(out, &sum, 1);
}

void packet_expand(const struct text *body, struct text *out)
{
	const char *at = text_string(body);
	const char *end = at + body->length;
	char run[UINT8_MAX];

	for (const char *star;
	     (star = memchr(at, '*', end - at)) && star + 1 < end;
	     at = star + 2) {
		size_t count = MAX((uint8_t)star[1], RUN_BIAS) - RUN_BIAS;

		text_add_bytes(out, at, star - at);
		if (out->length)
			text_add_bytes(
				out,
				memset(run, out->data[out->length - 1], count),
				count);
	}
	text_add_bytes(out, at, end - at);
}

void packet_add_escaped(struct text *out, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (bytes[i] && strchr("$#*}", bytes[i]))
			text_add_bytes(
				out,
				(char[]){ '}', (char)(bytes[i] ^ ESCAPE_MASK) },
				2);
		else
			text_add_bytes(out, &bytes[i], 1);
}

void packet_add_hex(struct text *out, const void *bytes, size_t size)
{
	for (const uint8_t *at = bytes; size--; at++)
		text_add_bytes(
			out,
			(char[]){ hex_digits[*at >> 4], hex_digits[*at & 15] },
			2);
}

static int digit_value(char digit)
{
	const char *found =
		digit ? strchr(hex_digits, tolower((uint8_t)digit)) : NULL;

	return found ? (int)(found - hex_digits) : -1;
}

bool packet_read_hex(const char *digits, void *bytes, size_t size)
{
	for (uint8_t *to = bytes; size--; digits += 2) {
		int high = digit_value(digits[0]);
		int low = high < 0 ? -1 : digit_value(digits[1]);

		if (low < 0)
			return false;
		*to++ = high << 4 | low;
	}
	return true;
}

void packet_put_word(char *digits, uint64_t value)
{
	for (size_t i = 0; i < sizeof(value); i++, value >>= 8) {
		*digits++ = hex_digits[value >> 4 & 15];
		*digits++ = hex_digits[value & 15];
	}
}

bool packet_get_word(const char *digits, uint64_t *out)
{
	uint8_t bytes[sizeof(*out)];

	if (!packet_read_hex(digits, bytes, sizeof(bytes)))
		return false;
	*out = bytes_load(bytes, sizeof(bytes), false);
	return true;
}

bool packet_take(const char **at, const char *prefix)
{
	bool found = strncmp(*at, prefix, strlen(prefix)) == 0;

	*at += found ? strlen(prefix) : 0;
	return found;
}

bool packet_take_number(const char **at, uint64_t *out)
{
	const char *start = *at;

	for (*out = 0; digit_value(**at) >= 0; ++*at) {
		if (*out >> 60)
			return false;
		*out = *out << 4 | digit_value(**at);
	}
	return *at != start;
}

static bool take_id(const char **at, uint64_t *out)
{
	*out = 0;
	return packet_take(at, "-1") || packet_take_number(at, out);
}

bool packet_take_thread(const char **at, uint64_t *pid, uint64_t *tid)
{
	uint64_t unused;

	*tid = 0;
	if (!packet_take(at, "p"))
		return take_id(at, tid);
	return take_id(at, pid ?: &unused) &&
	       (!packet_take(at, ".") || take_id(at, tid));
}
