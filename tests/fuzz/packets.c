/* Bytes from a debugger, for the parser of the remote protocol. */
#include "fuzz.h"
#include "serve/packet.h"

/* Whatever is sent as binary data must arrive as it was. */
static void check_round_trip(const uint8_t *data, size_t size)
{
	AUTO_TEXT struct text body = { 0 };
	AUTO_TEXT struct text framed = { 0 };
	AUTO_TEXT struct text expanded = { 0 };
	struct packet_parser parser = { 0 };

	packet_add_escaped(&body, (const char *)data, size);
	packet_frame(&body, true, &framed);
	for (size_t i = 0; i < framed.length; i++)
		EXPECT(packet_parse(&parser, framed.data[i]) ==
		       (i + 1 < framed.length ? PACKET_PENDING : PACKET_WHOLE));
	packet_expand(&parser.body, &expanded);
	EXPECT(expanded.length == body.length &&
	       memcmp(text_string(&expanded), text_string(&body),
		      body.length) == 0);
	text_fini(&parser.body);
}

static void take_apart(const struct text *body)
{
	AUTO_TEXT struct text expanded = { 0 };
	uint64_t pid;
	uint64_t tid;

	packet_expand(body, &expanded);

	const char *end = text_string(&expanded) + expanded.length;

	for (const char *at = text_string(&expanded); at < end; at++) {
		packet_get_word(at, &pid);
		packet_take_thread(&at, &pid, &tid);
		EXPECT(at <= end);
	}
}

FUZZ(packets)
{
	struct packet_parser parser = { 0 };

	for (size_t i = 0; i < size; i++)
		if (packet_parse(&parser, (char)data[i]))
			take_apart(&parser.body);
	text_fini(&parser.body);
	check_round_trip(data, size);
}
