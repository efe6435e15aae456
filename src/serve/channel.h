/* One end of a connection that carries the remote protocol. */
#pragma once

#include "serve/packet.h"

struct channel {
	int in, out;
	bool skips_acks;
	bool is_closed;
	struct packet_parser parser; /* it has the last packet */
	char buffer[1 << 14];
	size_t used, filled;
};

static inline void channel_fini(struct channel *channel)
{
	text_fini(&channel->parser.body);
}

/* A REPLY is compressed. A failure closes the channel. */
void channel_send(struct channel *channel, const struct text *body,
		  bool is_reply);

/* Read once, which may block. Call it only if channel_next has no more. */
void channel_fill(struct channel *channel);

/* The next event among the bytes that have been read. */
enum packet_event channel_next(struct channel *channel);

/* Wait for an event. It is PACKET_PENDING if the channel has closed. */
enum packet_event channel_receive(struct channel *channel);
