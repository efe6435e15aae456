#include "commands/coro/groups.h"

#include "base/intern_pool.h"
#include "commands/coro/coro_table.h"
#include "commands/coro/describe.h"
#include "commands/coro/frames.h"
#include "commands/coro/signature.h"
#include "commands/list.h"
#include "coro/backtrace.h"
#include "diagnose/user_frame.h"

#include <stdio.h>

enum { EXAMPLES_MAX = 3 };

struct group {
	size_t count;
	const char *key; /* NULL if they have none, or are grouped by stack */
	const struct coro *examples[EXAMPLES_MAX];
	struct group *next; /* with the same hash */
};

struct groups {
	struct request *request;
	enum grouping by;
	struct map keys;
	ARRAY(void *) list; /* of struct group */
	struct map by_hash;
};

/* What the answer says about one group. */
struct group_row {
	const struct group *group;

	/* For a group by stack. These come from its first coroutine. */
	const struct coro *first; /* NULL in other groups */
	struct snapshot *snapshot;
	char signature[SIGNATURE_SIZE];
	const char *handler; /* that its examples have in common, or NULL */
	struct text error;
};

static void groups_fini(struct groups *groups)
{
	array_fini_owned(&groups->list);
	map_fini(&groups->by_hash, NULL);
	pool_fini(&groups->keys);
}

/*
 * Compare the start functions too: a stack has no frame for its start function
 * before that has run, or after a tail call.
 */
static bool belong_together(const struct coro *a, const struct coro *b)
{
	return a->stack == b->stack && a->state == b->state &&
	       a->trace_end == b->trace_end &&
	       a->stack_record_bad == b->stack_record_bad &&
	       a->start == b->start;
}

/* Its start function's name, or else its address. */
static const char *start_key(struct groups *groups, const struct coro *coro)
{
	const char *name = describe_start(&groups->request->snapshot, coro);
	char address[24];

	if (!name && !coro->start)
		return NULL;
	snprintf(address, sizeof(address), "%#" PRIx64, coro->start);
	return pool_string(&groups->keys, name ?: address);
}

static const char *handler_key(struct groups *groups, const struct coro *coro)
{
	struct identity who =
		identities_get(&groups->request->identities, coro);

	return pool_string(
		       &groups->keys,
		       describe_handler(&groups->request->snapshot, coro, &who))
		       ?: start_key(groups, coro);
}

/*
 * Its client, or else whoever is at the other end of the socket that it polls.
 */
static const char *peer_key(struct groups *groups, const struct coro *coro,
			    bool with_port)
{
	struct request *request = groups->request;
	struct identity who = identities_get(&request->identities, coro);
	AUTO_TEXT struct text key = { 0 };
	struct descriptor descriptor;

	if (who.ip && !with_port)
		return pool_string(&groups->keys, who.ip);
	snapshot_each_polled (polled, &request->snapshot, coro)
		if (!key.length &&
		    descriptors_get(&request->descriptors, polled->fd,
				    &descriptor) &&
		    descriptor.socket && strchr(descriptor.socket->peer, ':')) {
			const char *peer = descriptor.socket->peer;
			bool is_bracketed = !with_port && *peer == '[';
			const char *start = peer + is_bracketed;
			const char *end =
				with_port ? strchr(peer, '\0')
					  : strrchr(peer, ':') - is_bracketed;

			text_add_bytes(&key, start, MAX(end - start, 0));
		}
	if (!key.length && who.ip && who.port)
		text_printf(&key, strchr(who.ip, ':') ? "[%s]:%u" : "%s:%u",
			    who.ip, who.port);
	return pool_string(&groups->keys, key.data);
}

static const char *where_key(struct groups *groups, const struct coro *coro)
{
	const struct source_place *place =
		coro_row_where(groups->request, coro).place;

	return pool_string(&groups->keys, place ? place->function : NULL);
}

/* Equal keys are the same pointer. */
static const char *key_of(struct groups *groups, const struct coro *coro)
{
	struct request *request = groups->request;

	switch (groups->by) {
	case GROUP_BY_CID:
		return identities_get(&request->identities, coro).cid;
	case GROUP_BY_STREAM:
		return identities_get(&request->identities, coro).stream;
	case GROUP_BY_STATE:
		return coro_state_name(coro->state);
	case GROUP_BY_HANDLER:
		return handler_key(groups, coro);
	case GROUP_BY_IP:
	case GROUP_BY_PEER:
		return peer_key(groups, coro, groups->by == GROUP_BY_PEER);
	case GROUP_BY_WHERE:
		return where_key(groups, coro);
	case GROUP_BY_START:
		return start_key(groups, coro);
	default:
		return NULL;
	}
}

static bool add(struct groups *groups, const struct coro *coro)
{
	bool by_stack = groups->by == GROUP_BY_STACK;
	const char *key = key_of(groups, coro);
	uint64_t hash = by_stack ? hash_mix(coro->stack->number) ^ coro->start
				 : (uintptr_t)key;
	struct group *first = map_get(&groups->by_hash, hash);
	struct group *group = first;

	while (by_stack && group && !belong_together(group->examples[0], coro))
		group = group->next;
	if (!group) {
		group = calloc(1, sizeof(*group));
		if (!group || !array_add(&groups->list, group)) {
			free(group);
			return false;
		}
		group->next = first;
		group->key = key;
		if (!map_put(&groups->by_hash, hash, group))
			return false;
	}
	if (group->count < EXAMPLES_MAX)
		group->examples[group->count] = coro;
	group->count++;
	return true;
}

static int largest_first(const void *left, const void *right)
{
	const struct group *a = *(const struct group *const *)left;
	const struct group *b = *(const struct group *const *)right;

	return a->count != b->count ? COMPARE(b->count, a->count)
				    : COMPARE(a->examples[0], b->examples[0]);
}

static void write_examples(const struct group *group, struct text *out)
{
	text_add(out, ":");
	for (size_t i = 0; i < group->count && i < EXAMPLES_MAX; i++) {
		text_add(out, " ");
		style_add_address(out, group->examples[i]->address);
	}
	text_add(out, group->count > EXAMPLES_MAX ? " ..." : "");
}

static void write_row(const struct group_row *row, struct text *out)
{
	const struct group *group = row->group;
	const struct coro *first = row->first;

	if (!first) {
		text_printf(out, "%8zu ", group->count);
		text_add_printable(out, group->key ?: "(none)");
		write_examples(group, out);
		text_add(out, "\n");
		return;
	}
	text_printf(out, "%zu coroutine%s, %s", group->count,
		    plural(group->count), describe_state(first->state));
	write_examples(group, out);
	text_printf(out, " (signature %s)", row->signature);
	text_add_between(out, ", of ", row->handler, "");
	text_add(out, "\n");
	if (first->unstarted) {
		text_add(out, "  ");
		describe_unstarted(row->snapshot, first, out);
		text_add(out, "\n");
	}
	frames_write(first->stack, 0, "  ", out);
	if (row->error.length)
		text_printf(out, "  error%s: %s\n",
			    group->count > 1 ? " in the first" : "",
			    row->error.data);
	text_add(out, "\n");
}

static void emit_row(const struct group_row *row, struct emitter *to)
{
	const struct group *group = row->group;

	emit_object(to, NULL);
	emit_integer(to, "count", group->count);
	emit_array(to, "examples");
	for (size_t i = 0; i < group->count && i < EXAMPLES_MAX; i++)
		emit_address(to, NULL, group->examples[i]->address);
	emit_end(to);
	if (row->first) {
		emit_string(to, "signature", row->signature);
		emit_string(to, "state", coro_state_name(row->first->state));
		emit_bool(to, "started", !row->first->unstarted);
		emit_string(to, "start",
			    describe_start(row->snapshot, row->first));
		emit_string(to, "handler", row->handler);
		emit_string(to, "error", row->error.data);
		frames_emit(row->first->stack, 0, to);
	} else {
		emit_string(to, "key", group->key);
	}
	emit_end(to);
}

/*
 * Decompressing the C library's debug file takes longer than all the rest, and
 * would add only the line of a frame such as epoll_wait.
 */
static void skip_system_lines(const struct stack *stack)
{
	for (size_t i = 0; i < stack->depth; i++) {
		struct site *site = stack->sites[i];

		site->skips_dwarf = user_frame_is_system(site) &&
				    site->module && site->module->debug &&
				    !runtime_owns_function(site->symbol.name);
	}
}

static const char *common_handler(struct request *request,
				  const struct group *group)
{
	const char *common = NULL;

	for (size_t i = 0; i < MIN(group->count, EXAMPLES_MAX); i++) {
		struct identity who = identities_get(&request->identities,
						     group->examples[i]);
		const char *handler = describe_handler(
			&request->snapshot, group->examples[i], &who);

		if (i && !string_is(handler, common ?: ""))
			return NULL;
		common = handler;
	}
	return common;
}

static bool show_row(void *context, size_t index, struct error *err)
{
	const struct groups *groups = context;
	struct request *request = groups->request;
	struct group_row row = { .group = groups->list.items[index] };

	(void)err;
	if (groups->by == GROUP_BY_STACK) {
		row.first = row.group->examples[0];
		row.snapshot = &request->snapshot;
		row.handler = common_handler(groups->request, row.group);
		skip_system_lines(row.first->stack);
		signature_of(&request->snapshot, row.first, row.signature);
		backtrace_describe_damage(row.first, &row.error);
	}
	if (request->emitter)
		emit_row(&row, request->emitter);
	else
		write_row(&row, request->text);
	text_fini(&row.error);
	return true;
}

static bool gather(struct groups *groups, const struct selection *chosen,
		   struct error *err)
{
	array_each (id, &chosen->ids)
		if (!add(groups, selection_coro(chosen, *id)))
			return error_no_memory(err);
	array_sort(&groups->list, largest_first);
	return true;
}

bool groups_write_table(struct request *request, const struct selection *chosen,
			uint64_t limit, struct error *err)
{
	static const struct fit_column columns[] = { { "COUNT", true, STYLES },
						     { "STATE", false, STYLES },
						     { "WHOSE", false, STYLES },
						     { "WHERE", false,
						       STYLE_FUNCTION } };
	CLEANUP(groups_fini)
	struct groups groups = { .request = request, .by = GROUP_BY_STACK };
	AUTO_TEXT struct text cells = { 0 };

	if (!gather(&groups, chosen, err))
		return false;
	for (size_t i = 0; i < MIN(groups.list.count, limit); i++) {
		const struct group *group = groups.list.items[i];
		CLEANUP(coro_row_fini) struct coro_row row;

		coro_row_init(&row, request, group->examples[0]);
		text_printf(&cells, "%zu\t%s\t", group->count,
			    describe_state(row.coro->state));
		text_add_between(&cells, "",
				 common_handler(request, group) ?: "(several)",
				 "\t");
		coro_table_write_where(&row, &cells);
		text_add(&cells, "\n");
	}
	fit_table_write(columns, COUNT_OF(columns), &cells,
			request_width(request), request->text);
	text_printf(
		request->text,
		"%zu of %zu groups; `show_coroutines --group` has their stacks.\n",
		(size_t)MIN(groups.list.count, limit), groups.list.count);
	return true;
}

bool groups_answer(struct request *request, const struct selection *chosen,
		   enum grouping by, uint64_t limit, struct error *err)
{
	CLEANUP(groups_fini)
	struct groups groups = { .request = request, .by = by };
	size_t total = chosen->ids.count;

	if (!gather(&groups, chosen, err))
		return false;

	struct list list = { "groups", "group",	 groups.list.count,
			     limit,    show_row, &groups };

	if (request->emitter)
		emit_integer(request->emitter, "total", total);
	if (!list_show(request, &list, err))
		return false;
	if (!request->emitter)
		text_printf(request->text, "%zu coroutine%s in %zu group%s\n",
			    total, plural(total), list.count,
			    plural(list.count));
	return true;
}
