/* The options that choose and order coroutines, wherever there are many. */
#pragma once

#include "commands/command.h"
#include "coro/selection.h"

#include <regex.h>

extern const struct choice filter_sorts[];

/* clang-format off */
#define FILTER_OPTIONS \
	{ "state", "S", "Only those in these states, with commas between.", 0 }, \
	{ "function", "REGEX", "Only those with such a frame or start function.", 0 }, \
	{ "fd", "N", "Only those that poll this descriptor.", 0 }, \
	{ "cid", "ID", "SRS: only those with this id from a log line.", 0 }, \
	{ "ip", "ADDRESS", "Only those of this client; a :PORT may follow.", 0 }, \
	{ "stream", "STREAM", "SRS: only those of this stream, app/stream or URL.", 0 }, \
	{ "sort", NULL, \
	  "By this; the fullest and deepest stacks come first.", .choices = filter_sorts }, \
	{ "limit", "N", "At most N of them.", 0 }
/* clang-format on */

/* A zeroed one needs no filter_fini. */
struct filter {
	bool is_used;
	unsigned states; /* a bit for each */
	bool has_pattern, has_fd;
	regex_t pattern;
	uint64_t fd, port, limit;
	char *cid, *ip, *stream;
	unsigned sort;
};

/* Do this first, so that a mistake costs no time. */
bool filter_init(struct filter *filter, const struct args *args,
		 struct error *err);
void filter_fini(struct filter *filter);

/* The detail that a snapshot needs for it, beyond its stacks. */
unsigned filter_detail(const struct filter *filter);

/*
 * Keep those of CHOSEN that pass, in order. Where it has none yet, it starts
 * from all of the request's snapshot. The limit is left to filter_cut.
 */
bool filter_apply(const struct filter *filter, struct request *request,
		  struct selection *chosen, struct error *err);
