/* The framing and the number formats of GDB's remote protocol. */
#pragma once

#include "base/text.h"

enum { PACKET_MAX = 1 << 20 };

enum packet_event {
	PACKET_PENDING,
	PACKET_WHOLE,
	PACKET_DAMAGED, /* its checksum is wrong, or it is too long */
	PACKET_INTERRUPT,
};

/* A zeroed one is between packets. Free BODY at the end. */
struct packet_parser {
	enum { PARSER_OUTSIDE, PARSER_BODY, PARSER_SUM, PARSER_SUM_END } state;
	uint8_t sum;
	char digits[3];
	struct text body;
};

enum packet_event packet_parse(struct packet_parser *parser, char byte);

/* Add BODY to OUT as a packet. Only a reply may have its runs COMPRESSED. */
void packet_frame(const struct text *body, bool compressed, struct text *out);

/* Add BODY to OUT, with its runs written out. */
void packet_expand(const struct text *body, struct text *out);

/* Add binary data, with the protocol's escapes. */
void packet_add_escaped(struct text *out, const char *bytes, size_t size);

/* Add two digits for each byte. */
void packet_add_hex(struct text *out, const void *bytes, size_t size);

/* The reverse, for SIZE bytes. False if DIGITS has too few. */
bool packet_read_hex(const char *digits, void *bytes, size_t size);

/* Overwrite the 16 DIGITS of a little-endian word. */
void packet_put_word(char *digits, uint64_t value);
bool packet_get_word(const char *digits, uint64_t *out);

/*
 * Each of these moves *AT past what it takes, and is false if that is absent.
 */
bool packet_take(const char **at, const char *prefix);
bool packet_take_number(const char **at, uint64_t *out);

/* `pPID.TID` or `TID`. "Any" and "all" give 0. PID may be NULL. */
bool packet_take_thread(const char **at, uint64_t *pid, uint64_t *tid);
