#include "command/groups.h"

#include "command/describe.h"
#include "command/frames.h"
#include "coro/backtrace.h"

enum {
	EXAMPLES_MAX = 3
};

struct group {
	size_t count;
	const struct coro *examples[EXAMPLES_MAX];
	struct group *next; /* with the same hash */
};

struct groups {
	ARRAY(void *) list; /* of struct group */
	struct map by_hash;
};

static void groups_fini(struct groups *groups)
{
	array_each (group, &groups->list)
		free(*group);
	array_fini(&groups->list);
	map_fini(&groups->by_hash, NULL);
}

/* The frames lack the start function before it runs, and after a tail call. */
static bool belong_together(const struct coro *a, const struct coro *b)
{
	return a->stack == b->stack && a->state == b->state &&
	       a->trace_end == b->trace_end &&
	       a->stack_record_bad == b->stack_record_bad &&
	       a->start == b->start;
}

static bool add(struct groups *groups, const struct coro *coro)
{
	uint64_t hash = hash_mix(coro->stack->number) ^ coro->start;
	struct group *first = map_get(&groups->by_hash, hash);
	struct group *group = first;

	while (group && !belong_together(group->examples[0], coro))
		group = group->next;
	if (!group) {
		group = calloc(1, sizeof(*group));
		if (!group || !array_add(&groups->list, group)) {
			free(group);
			return false;
		}
		group->next = first;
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

static bool write_group(struct snapshot *snapshot, const struct group *group,
			struct text *out)
{
	const struct coro *coro = group->examples[0];
	const char *state = coro_state_name(coro->state);
	AUTO_TEXT struct text damage = { 0 };

	text_printf(out, "%zu coroutine%s, %s:", group->count,
		    plural(group->count), state ? state : "unknown state");
	for (size_t i = 0; i < group->count && i < EXAMPLES_MAX; i++) {
		text_add(out, " ");
		text_add_hex(out, group->examples[i]->address);
	}
	text_add(out, group->count > EXAMPLES_MAX ? " ...\n" : "\n");
	if (coro->unstarted) {
		text_add(out, "  ");
		describe_unstarted(snapshot, coro, out);
		text_add(out, "\n");
	}
	if (!frames_write(coro->stack, 0, "  ", out))
		return false;
	if (backtrace_describe_damage(coro, &damage))
		text_printf(out, "  error%s: %s\n",
			    group->count > 1 ? " in the first" : "",
			    text_string(&damage));
	text_add(out, "\n");
	return true;
}

static bool emit_group(struct snapshot *snapshot, const struct group *group,
		       struct emitter *to)
{
	const struct coro *coro = group->examples[0];
	AUTO_TEXT struct text damage = { 0 };
	bool damaged = backtrace_describe_damage(coro, &damage);

	emit_object(to, NULL);
	emit(to, "count", EMIT_INTEGER, group->count);
	emit_string(to, "state", coro_state_name(coro->state));
	emit(to, "started", EMIT_BOOL, !coro->unstarted);
	emit_string(to, "start", describe_start(snapshot, coro));
	emit_string(to, "error", damaged ? text_string(&damage) : NULL);
	emit_array(to, "examples");
	for (size_t i = 0; i < group->count && i < EXAMPLES_MAX; i++)
		emit(to, NULL, EMIT_ADDRESS, group->examples[i]->address);
	emit_end(to);
	if (!frames_emit(coro->stack, 0, to))
		return false;
	emit_end(to);
	return true;
}

bool groups_answer(struct request *request, struct error *err)
{
	CLEANUP(groups_fini) struct groups groups = { 0 };
	struct snapshot *snapshot = &request->snapshot;
	struct emitter *to = request->emitter;
	size_t total = snapshot->coros.count;

	array_each (coro, &snapshot->coros)
		if (!add(&groups, coro))
			return error_no_memory(err);
	array_sort(&groups.list, largest_first);

	if (to) {
		emit(to, "total", EMIT_INTEGER, total);
		emit_array(to, "groups");
	}
	array_each (group, &groups.list) {
		if (!(to ? emit_group(snapshot, *group, to)
			 : write_group(snapshot, *group, request->text)))
			return error_no_memory(err);
		if (!output_flow(&request->output, err))
			return false;
	}
	if (to)
		emit_end(to);
	else
		text_printf(request->text, "%zu coroutine%s in %zu group%s\n",
			    total, plural(total), groups.list.count,
			    plural(groups.list.count));
	return true;
}
