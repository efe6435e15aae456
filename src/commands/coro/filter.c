#include "commands/coro/filter.h"

#include "base/interrupt.h"
#include "commands/coro/describe.h"
#include "coro/wait_age.h"

#include <ctype.h>

enum sort {
	SORT_ID,
	SORT_ADDRESS,
	SORT_STATE,
	SORT_START,
	SORT_STACK,
	SORT_DEPTH,
	SORT_TIMEOUT,
	SORT_FD,
	SORT_WAITED,
};

const struct choice filter_sorts[] = {
	{ "id", SORT_ID },	     { "address", SORT_ADDRESS },
	{ "state", SORT_STATE },     { "start", SORT_START },
	{ "stack", SORT_STACK },     { "depth", SORT_DEPTH },
	{ "timeout", SORT_TIMEOUT }, { "fd", SORT_FD },
	{ "waited", SORT_WAITED },   { 0 },
};

/* With a longer pattern, regcomp can run for ever or use all memory. */
enum { PATTERN_MAX = 1024 };

static bool is_state(const char *text, size_t size, const char *name)
{
	for (size_t i = 0; i < size; i++)
		if ((text[i] == '-' ? '_' : tolower((unsigned char)text[i])) !=
		    name[i])
			return false;
	return !name[size];
}

static bool add_states(struct filter *filter, const char *list,
		       struct error *err)
{
	while (*(list += strspn(list, ", |"))) {
		size_t size = strcspn(list, ", |");
		enum coro_state state = 0;

		while (state < CORO_STATE_UNKNOWN &&
		       !is_state(list, size, coro_state_name(state)))
			state++;
		if (state == CORO_STATE_UNKNOWN &&
		    !is_state(list, size, "unknown"))
			return error_usage(
				err,
				"unknown state \"%.*s\"; the states are "
				"running, runnable, io_wait, lock_wait, cond_wait, "
				"sleeping, zombie and suspended",
				(int)size, list);
		filter->states |= 1U << state;
		list += size;
	}
	return true;
}

static bool set_pattern(struct filter *filter, const char *text,
			struct error *err)
{
	char problem[128];

	if (strlen(text) > PATTERN_MAX || strchr(text, '{'))
		return error_usage(
			err,
			"--function takes at most %d characters, and no {m,n}",
			PATTERN_MAX);

	int code = regcomp(&filter->pattern, text, REG_EXTENDED | REG_NOSUB);

	filter->has_pattern = !code;
	if (!code)
		return true;
	regerror(code, &filter->pattern, problem, sizeof(problem));
	return error_usage(err,
			   "--function \"%s\" is not a regular expression: %s",
			   text, problem);
}

/* Copy TEXT without the brackets that a log line puts around it. */
static char *trim(const char *text)
{
	text += strspn(text, "[ ");
	return strndup(text, strcspn(text, "], "));
}

/* `10.0.0.1:4000`, `[::1]:4000`, or either without its port. */
static bool set_ip(struct filter *filter, const char *text, struct error *err)
{
	const char *colon = strrchr(text, ':');
	bool has_port =
		colon && (colon == strchr(text, ':') || colon[-1] == ']');

	filter->ip = trim(text);
	if (!has_port || !filter->ip)
		return filter->ip || error_no_memory(err);
	if (*text != '[')
		filter->ip[strcspn(filter->ip, ":")] = '\0';
	return args_number(colon + 1, &filter->port) ||
	       error_usage(err, "--ip \"%s\" has no port after its colon",
			   text);
}

bool filter_init(struct filter *filter, const struct args *args,
		 struct error *err)
{
	const char *function = args_value(args, "function");
	const char *cid = args_value(args, "cid");
	const char *ip = args_value(args, "ip");
	const char *stream = args_value(args, "stream");

	*filter = (struct filter){
		.limit = UINT64_MAX,
		.has_fd = args_has(args, "fd"),
		.cid = cid ? trim(cid) : NULL,
		.stream = stream ? srs_trim_stream(stream) : NULL,
	};
	if ((cid && !filter->cid) || (stream && !filter->stream))
		return error_no_memory(err);
	array_each (given, &args->options)
		if (string_is(given->option->name, "state") &&
		    !add_states(filter, given->value, err))
			return false;
	filter->is_used = filter->states || function || filter->has_fd || cid ||
			  ip || stream;
	return (!function || set_pattern(filter, function, err)) &&
	       (!ip || set_ip(filter, ip, err)) &&
	       args_range(args, "fd", 0, INT32_MAX, &filter->fd, err) &&
	       args_choice(args, "sort", &filter->sort, err) &&
	       args_limit(args, &filter->limit, err);
}

void filter_fini(struct filter *filter)
{
	if (filter->has_pattern)
		regfree(&filter->pattern);
	free(filter->cid);
	free(filter->ip);
	free(filter->stream);
}

unsigned filter_detail(const struct filter *filter)
{
	return filter->has_fd || filter->ip || filter->sort >= SORT_TIMEOUT
		       ? SNAPSHOT_WAITS
		       : 0;
}

struct matcher {
	const struct filter *filter;
	struct snapshot *snapshot;
	struct identities *identities;
	struct descriptors *descriptors;
	uint64_t *keys;	    /* to sort by, for each id */
	struct map matches; /* of --function, by stack and start function */
};

static bool name_matches(const struct filter *filter, const char *name)
{
	return name && regexec(&filter->pattern, name, 0, NULL, 0) == 0;
}

static bool stack_matches(const struct filter *filter,
			  const struct stack *stack)
{
	for (size_t i = 0; i < stack->depth; i++) {
		const struct source_places *places =
			site_places(stack->sites[i]);

		if (places)
			array_each (place, &places->list)
				if (name_matches(filter, place->function))
					return true;
	}
	return false;
}

static bool has_function(struct matcher *matcher, const struct coro *coro)
{
	static bool answers[] = { false, true };
	uint64_t key = hash_mix(coro->start) ^ coro->stack->number;
	bool *cached = map_get(&matcher->matches, key);

	if (!cached) {
		cached = &answers[stack_matches(matcher->filter, coro->stack) ||
				  name_matches(matcher->filter,
					       describe_start(matcher->snapshot,
							      coro))];
		map_put(&matcher->matches, key, cached);
	}
	return *cached;
}

static bool polls(const struct snapshot *snapshot, const struct coro *coro,
		  int fd)
{
	snapshot_each_polled (polled, snapshot, coro)
		if (polled->fd == fd)
			return true;
	return false;
}

static bool is_stream(const char *stream, const char *wanted)
{
	return stream && string_is_any(wanted, stream, path_name(stream));
}

/* This works in any live server: it looks at the sockets that CORO polls. */
static bool has_peer(struct matcher *matcher, const struct coro *coro)
{
	const struct filter *filter = matcher->filter;

	snapshot_each_polled (polled, matcher->snapshot, coro) {
		struct descriptor descriptor;

		if (!descriptors_get(matcher->descriptors, polled->fd,
				     &descriptor) ||
		    !descriptor.socket)
			continue;

		const char *peer = descriptor.socket->peer;
		const char *port = strrchr(peer, ':');

		peer += *peer == '[';
		if (port && string_starts(peer, filter->ip) &&
		    peer + strlen(filter->ip) + (port[-1] == ']') == port &&
		    (!filter->port ||
		     filter->port == strtoul(port + 1, NULL, 10)))
			return true;
	}
	return false;
}

static bool is_of_client(const struct filter *filter,
			 const struct identity *who)
{
	return (!filter->cid || string_is(who->cid, filter->cid)) &&
	       (!filter->stream || is_stream(who->stream, filter->stream));
}

static bool has_ip(const struct filter *filter, const struct identity *who)
{
	return !filter->ip || (string_is(who->ip, filter->ip) &&
			       (!filter->port || filter->port == who->port));
}

bool filter_passes_client(const struct filter *filter,
			  const struct identity *who)
{
	return is_of_client(filter, who) && has_ip(filter, who);
}

static bool passes(struct matcher *matcher, const struct coro *coro)
{
	const struct filter *filter = matcher->filter;

	if ((filter->states && !(filter->states >> coro->state & 1)) ||
	    (filter->has_fd &&
	     !polls(matcher->snapshot, coro, (int)filter->fd)) ||
	    (filter->has_pattern && !has_function(matcher, coro)))
		return false;
	if (!filter->cid && !filter->ip && !filter->stream)
		return true;

	struct identity identity = identities_get(matcher->identities, coro);

	return is_of_client(filter, &identity) &&
	       (has_ip(filter, &identity) || has_peer(matcher, coro));
}

/* The lowest key comes first. */
static uint64_t sort_key(const struct matcher *matcher, const struct coro *coro)
{
	const struct snapshot *snapshot = matcher->snapshot;
	struct wait_age age;

	switch (matcher->filter->sort) {
	case SORT_WAITED:
		age = wait_age_of(snapshot, matcher->descriptors, coro);
		return age.from ? INT64_MAX - age.us : UINT64_MAX;
	case SORT_ADDRESS:
		return coro->address;
	case SORT_STATE:
		return coro->state;
	case SORT_STACK:
		return UINT32_MAX - coro->stack_used;
	case SORT_DEPTH:
		return UINT32_MAX - coro->stack->depth;
	case SORT_TIMEOUT:
		return coro->has_timeout ? coro->due : UINT64_MAX;
	case SORT_FD:
		return coro->fd_count ? (uint32_t)snapshot->polled
						.items[coro->first_fd]
						.fd
				      : UINT64_MAX;
	default:
		return 0;
	}
}

static int compare_ids(const void *left, const void *right, void *context)
{
	const struct matcher *matcher = context;
	struct snapshot *snapshot = matcher->snapshot;
	const struct coro *a =
		&snapshot->coros.items[*(const size_t *)left - 1];
	const struct coro *b =
		&snapshot->coros.items[*(const size_t *)right - 1];
	enum sort sort = matcher->filter->sort;
	int order = COMPARE(matcher->keys[*(const size_t *)left],
			    matcher->keys[*(const size_t *)right]);

	if (sort == SORT_START && a->start != b->start)
		order = strcmp(describe_start(snapshot, a) ?: "",
			       describe_start(snapshot, b) ?: "")
				?: COMPARE(a->start, b->start);
	return order ?: COMPARE(a, b);
}

static bool sort_chosen(struct matcher *matcher, struct selection *chosen,
			struct error *err)
{
	AUTO_FREE uint64_t *keys =
		calloc(matcher->snapshot->coros.count + 1, sizeof(*keys));

	if (!keys)
		return error_no_memory(err);
	array_each (id, &chosen->ids)
		keys[*id] = sort_key(matcher, selection_coro(chosen, *id));
	matcher->keys = keys;
	qsort_r(chosen->ids.items, chosen->ids.count, sizeof(size_t),
		compare_ids, matcher);
	return true;
}

bool filter_apply_to(const struct filter *filter, struct identities *identities,
		     struct descriptors *descriptors, struct selection *chosen,
		     struct error *err)
{
	struct matcher matcher = { .filter = filter,
				   .snapshot = identities->snapshot,
				   .identities = identities,
				   .descriptors = descriptors };

	chosen->snapshot = identities->snapshot;
	if (!chosen->ids.count && !selection_add_all(chosen, err))
		return false;
	array_keep_if(id, &chosen->ids,
		      !interrupt_pending &&
			      passes(&matcher, selection_coro(chosen, *id)));
	map_fini(&matcher.matches, NULL);
	if (filter->sort != SORT_ID && chosen->ids.count &&
	    !sort_chosen(&matcher, chosen, err))
		return false;
	if ((filter->cid || filter->stream) &&
	    !identities_are_of_srs(identities))
		warnings_add(chosen->snapshot->runtime.target->warnings,
			     "--cid and --stream need SRS, with its symbols");
	return interrupt_check(err);
}

bool filter_apply(const struct filter *filter, struct request *request,
		  struct selection *chosen, struct error *err)
{
	return filter_apply_to(filter, &request->identities,
			       &request->descriptors, chosen, err);
}
