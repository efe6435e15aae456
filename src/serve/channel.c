#include "serve/channel.h"

#include "base/file.h"

#include <errno.h>
#include <unistd.h>

void channel_send(struct channel *channel, const struct text *body,
		  bool is_reply)
{
	AUTO_TEXT struct text packet = { 0 };

	packet_frame(body, is_reply, &packet);
	if (body->failed || packet.failed ||
	    !file_write(channel->out, packet.data, packet.length))
		channel->is_closed = true;
}

void channel_fill(struct channel *channel)
{
	ssize_t size =
		read(channel->in, channel->buffer, sizeof(channel->buffer));

	channel->used = 0;
	channel->filled = MAX(size, 0);
	if (size == 0 || (size < 0 && errno != EINTR))
		channel->is_closed = true;
}

enum packet_event channel_next(struct channel *channel)
{
	enum packet_event event = PACKET_PENDING;

	while (!event && channel->used < channel->filled)
		event = packet_parse(&channel->parser,
				     channel->buffer[channel->used++]);
	if (!channel->skips_acks &&
	    (event == PACKET_WHOLE || event == PACKET_DAMAGED))
		file_write(channel->out, event == PACKET_WHOLE ? "+" : "-", 1);
	return event;
}

enum packet_event channel_receive(struct channel *channel)
{
	enum packet_event event;

	while (!(event = channel_next(channel)) && !channel->is_closed)
		channel_fill(channel);
	return event;
}
