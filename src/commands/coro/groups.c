#include "commands/coro/groups.h"

#include "commands/coro/describe.h"
#include "commands/coro/frames.h"
#include "commands/coro/signature.h"
#include "coro/backtrace.h"

#include <inttypes.h>
#include <stdio.h>

enum {
	EXAMPLES_MAX = 3
};

struct group {
	size_t count;
	const char *key; /* NULL if they have none, or go by stack */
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

static void groups_fini(struct groups *groups)
{
	array_each (group, &groups->list)
		free(*group);
	array_fini(&groups->list);
	map_fini(&groups->by_hash, NULL);
	pool_fini(&groups->keys);
}

/* The frames lack the start function before it runs, and after a tail call. */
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

	const char *key = pool_string(&groups->keys, name ?: address);

	if (!key)
		no_memory_note();
	return key;
}

/* Equal keys are one pointer. */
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
	for (size_t i = 0; i < group->count && i < EXAMPLES_MAX; i++) {
		text_add(out, " ");
		style_add_address(out, group->examples[i]->address);
	}
	text_add(out, group->count > EXAMPLES_MAX ? " ..." : "");
}

static void write_count(const struct group *group, struct text *out)
{
	text_printf(out, "%8zu ", group->count);
	text_add_printable(out, group->key ?: "(none)");
	text_add(out, ":");
	write_examples(group, out);
	text_add(out, "\n");
}

static bool write_group(struct snapshot *snapshot, const struct group *group,
			struct text *out)
{
	const struct coro *coro = group->examples[0];
	const char *state = coro_state_name(coro->state);
	char signature[SIGNATURE_SIZE];

	signature_of(snapshot, coro, signature);
	text_printf(out, "%zu coroutine%s, %s:", group->count,
		    plural(group->count), state ? state : "unknown state");
	write_examples(group, out);
	text_printf(out, " (signature %s)\n", signature);
	if (coro->unstarted) {
		text_add(out, "  ");
		describe_unstarted(snapshot, coro, out);
		text_add(out, "\n");
	}
	frames_write(coro->stack, 0, "  ", out);
	if (backtrace_is_damaged(coro)) {
		text_printf(out, "  error%s: ",
			    group->count > 1 ? " in the first" : "");
		backtrace_describe_damage(coro, out);
		text_add(out, "\n");
	}
	text_add(out, "\n");
	return true;
}

static bool emit_stack(struct request *request, const struct coro *coro)
{
	struct snapshot *snapshot = &request->snapshot;
	struct emitter *to = request->emitter;
	char signature[SIGNATURE_SIZE];

	signature_of(snapshot, coro, signature);
	emit_string(to, "signature", signature);
	emit_string(to, "state", coro_state_name(coro->state));
	emit(to, "started", EMIT_BOOL, !coro->unstarted);
	emit_string(to, "start", describe_start(snapshot, coro));
	describe_emit_error(request, coro);
	frames_emit(coro->stack, 0, to);
	return true;
}

static bool show_group(const struct groups *groups, const struct group *group)
{
	struct request *request = groups->request;
	struct emitter *to = request->emitter;
	bool by_stack = groups->by == GROUP_BY_STACK;

	if (!to && by_stack)
		return write_group(&request->snapshot, group, request->text);
	if (!to) {
		write_count(group, request->text);
		return true;
	}
	emit_object(to, NULL);
	emit(to, "count", EMIT_INTEGER, group->count);
	emit_array(to, "examples");
	for (size_t i = 0; i < group->count && i < EXAMPLES_MAX; i++)
		emit(to, NULL, EMIT_ADDRESS, group->examples[i]->address);
	emit_end(to);
	if (!by_stack)
		emit_string(to, "key", group->key);
	else if (!emit_stack(request, group->examples[0]))
		return false;
	emit_end(to);
	return true;
}

bool groups_answer(struct request *request, const struct selection *chosen,
		   enum grouping by, uint64_t limit, struct error *err)
{
	CLEANUP(groups_fini)
	struct groups groups = { .request = request, .by = by };
	struct emitter *to = request->emitter;
	size_t total = chosen->ids.count;

	array_each (id, &chosen->ids)
		if (!add(&groups, selection_coro(chosen, *id)))
			return error_no_memory(err);
	array_sort(&groups.list, largest_first);

	size_t kept =
		limit_cut(&request->limits, "groups", groups.list.count, limit);

	if (to) {
		emit(to, "total", EMIT_INTEGER, total);
		emit_array(to, "groups");
	}
	for (size_t i = 0; i < kept; i++) {
		if (!show_group(&groups, groups.list.items[i]))
			return error_no_memory(err);
		if (!output_flow(&request->output, err))
			return false;
	}
	if (to) {
		emit_end(to);
		return true;
	}
	limit_write(kept, groups.list.count, "group", request->text);
	text_printf(request->text, "%zu coroutine%s in %zu group%s\n", total,
		    plural(total), groups.list.count,
		    plural(groups.list.count));
	return true;
}
