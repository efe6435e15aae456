/* The options that filter and sort coroutines, shared by several commands. */
#pragma once

#include "commands/command.h"
#include "coro/selection.h"

#include <regex.h>

extern const struct choice filter_sorts[];

/* clang-format off */
#define FILTER_OPTIONS \
	{ "state", "S", "Only those in these states, separated by commas." }, \
	{ "function", "REGEX", "Only those whose frames or start function match." }, \
	{ "fd", "N", "Only those that poll this descriptor." }, \
	{ "cid", "ID", "SRS: only those with this id from a log line." }, \
	{ "ip", "ADDRESS", "Only those of this client; a :PORT may follow." }, \
	{ "stream", "STREAM", "SRS: only those of this stream, app/stream or URL." }

#define FILTER_ORDER_OPTIONS \
	{ "sort", NULL, \
	  "Sort by this; stack, depth and waited put the largest first.", .choices = filter_sorts }, \
	{ "limit", "N", "At most N coroutines, or all with -1." }
/* clang-format on */

/* A zeroed one needs no filter_fini. */
struct filter {
	bool is_used;	 /* it may leave some coroutine out */
	unsigned states; /* a bit for each state; 0 for any */
	bool has_pattern, has_fd;
	regex_t pattern;
	uint64_t fd, port, limit;
	char *cid, *ip, *stream;
	unsigned sort;
};

/* Call this before attaching, so that a wrong option fails at once. */
bool filter_init(struct filter *filter, const struct args *args,
		 struct error *err);
void filter_fini(struct filter *filter);

/* The snapshot_detail that FILTER needs besides SNAPSHOT_STACKS. */
unsigned filter_detail(const struct filter *filter);

/* All that it needs, for a command that would otherwise read no stacks. */
static inline unsigned filter_needs(const struct filter *filter)
{
	return filter->is_used ? SNAPSHOT_STACKS | filter_detail(filter) : 0;
}

/*
 * Filter and sort CHOSEN. If it is empty, start from all coroutines in the
 * request's snapshot. The caller applies FILTER->limit.
 */
bool filter_apply(const struct filter *filter, struct request *request,
		  struct selection *chosen, struct error *err);

/* The same in another snapshot: that of IDENTITIES. */
bool filter_apply_to(const struct filter *filter, struct identities *identities,
		     struct descriptors *descriptors, struct selection *chosen,
		     struct error *err);

/* Whether WHO has the id, the address and the stream that FILTER asks for. */
bool filter_passes_client(const struct filter *filter,
			  const struct identity *who);
