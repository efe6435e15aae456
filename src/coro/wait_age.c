#include "coro/wait_age.h"

#include <poll.h>

const char *wait_evidence_name(enum wait_evidence evidence)
{
	static const char *const names[] = { NULL, "timeout", "socket",
					     "observed" };

	return names[evidence];
}

/*
 * If data went out after the last came in, a reader has either sent it as a
 * request, or was already waiting while another coroutine wrote.
 */
static struct wait_age by_socket(struct descriptors *descriptors,
				 const struct polled *polled)
{
	struct socket_age age;

	if (!descriptors_age(descriptors, polled->fd, &age))
		return (struct wait_age){ 0 };

	bool reads = polled->events & POLLIN;
	uint64_t ms = reads ? MIN(age.received_ms, age.sent_ms) : age.sent_ms;

	return (struct wait_age){ WAIT_AGE_SOCKET, ms * 1000,
				  reads && ms < age.received_ms };
}

struct wait_age wait_age_of(const struct snapshot *snapshot,
			    struct descriptors *descriptors,
			    const struct coro *coro)
{
	int64_t left;

	if (coro->timeout_us && snapshot_time_left(snapshot, coro, &left) &&
	    left <= (int64_t)coro->timeout_us)
		return (struct wait_age){
			WAIT_AGE_TIMEOUT, coro->timeout_us - left,
			!snapshot_scheduler(snapshot, coro)->clock_at_stop
		};
	if (coro->fd_count == 1)
		return by_socket(descriptors,
				 &snapshot->polled.items[coro->first_fd]);
	return (struct wait_age){ 0 };
}
