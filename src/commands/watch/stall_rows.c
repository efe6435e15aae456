#include "commands/watch/stall_rows.h"

#include "base/intern_pool.h"
#include "base/no_memory.h"
#include "commands/coro/describe.h"
#include "diagnose/user_frame.h"

void stall_rows_fini(struct stall_rows *rows)
{
	array_fini(&rows->list);
	array_fini(&rows->groups);
	map_fini(&rows->latest, free);
	pool_fini(&rows->strings);
}

static struct stall_evidence describe(struct stall_rows *rows,
				      const struct coro *coro)
{
	struct request *request = rows->request;

	/* The strings must outlive the next lookups, which read new clients. */
	identities_forget(&request->identities);

	struct identity who = identities_get(&request->identities, coro);
	const char **strings[] = { &who.arg_class,     &who.name, &who.cid,
				   &who.handler_class, &who.ip,	  &who.stream,
				   &who.vhost,	       &who.role };

	for (size_t i = 0; i < COUNT_OF(strings); i++)
		*strings[i] = pool_string(&rows->strings, *strings[i]);
	return (struct stall_evidence){
		.coroutine = coro->address,
		.identity = who,
		.handler = describe_handler(&request->snapshot, coro, &who),
		.stack = coro->stack->depth ? coro->stack : NULL,
	};
}

/* For a socket, say who is at its other end. */
static const char *path_of(struct stall_rows *rows,
			   const struct stack_sample *sample)
{
	const struct target *target = rows->request->target;
	CLEANUP(descriptors_fini)
	struct descriptors descriptors = { .target = target };
	AUTO_TEXT struct text text = { 0 };
	struct descriptor descriptor;

	if (descriptors_get(&descriptors, syscall_fd(target, &sample->call),
			    &descriptor) &&
	    descriptor.socket && string_is(descriptor.path, sample->path))
		descriptor_write(&descriptor, &text);
	return pool_string(&rows->strings, text.data
						   ?: *sample->path
						      ? sample->path
						      : NULL);
}

static bool unwind_as(struct snapshot *snapshot,
		      const struct watch_event *event, uint64_t address,
		      struct coro *out)
{
	*out = (struct coro){ .address = address,
			      .scheduler = event->scheduler };
	if (!address)
		return false;
	coro_read_again(snapshot, out);
	return coro_unwind_copy(
		snapshot, out, &event->sample->regs,
		stack_sample_window(snapshot->runtime.target, event->sample));
}

/* It may have switched between our look and the sample, so sp decides. */
static bool unwind_sample(struct snapshot *snapshot,
			  const struct watch_event *event, struct coro *out)
{
	if (unwind_as(snapshot, event, event->coroutine, out))
		return true;

	const struct coro_extent *owner = snapshot_stack_owner(
		snapshot,
		event->sample->regs.value[snapshot->runtime.target->arch->sp],
		1);

	return owner && unwind_as(snapshot, event, owner->coro->address, out);
}

static uint64_t latest_key(size_t scheduler, bool is_blocked)
{
	return 2 * scheduler + is_blocked;
}

static void keep_evidence(struct stall_rows *rows,
			  const struct watch_event *event)
{
	const struct stack_sample *sample = event->sample;
	uint64_t key = latest_key(event->scheduler, sample->is_blocked);
	struct stall_evidence *kept =
		map_get(&rows->latest, key)
			?: map_put_new(&rows->latest, key, sizeof(*kept));
	struct coro coro;
	bool is_unwound = unwind_sample(&rows->request->snapshot, event, &coro);

	/* The stall ended just before the sample, which shows a usual wait. */
	if (!kept || (is_unwound && coro.kind == CORO_IDLE &&
		      coro.address != event->coroutine))
		return;
	if (is_unwound)
		*kept = describe(rows, &coro);
	else if (sample->is_blocked)
		*kept = (struct stall_evidence){ .coroutine =
							 event->coroutine };
	else
		return;
	kept->time = event->time;
	kept->syscall = syscall_name(rows->request->target, &sample->call);
	kept->path = path_of(rows, sample);
}

/*
 * Whether EVIDENCE is from STALL, and of a coroutine that may be blamed for it.
 */
static bool fits(const struct stall_evidence *evidence,
		 const struct stall *stall)
{
	return evidence && evidence->time >= stall->span.start &&
	       (stall->cause == STALL_BLOCKED ||
		evidence->coroutine == stall->coroutines[0] ||
		evidence->coroutine == stall->coroutines[1] ||
		(stall->cause == STALL_SPINNING && !stall->coroutines[0]));
}

static struct stall_evidence evidence_for(struct stall_rows *rows,
					  const struct watch_event *event)
{
	const struct stall *stall = &event->stall;
	const struct stall_evidence *latest = map_get(
		&rows->latest,
		latest_key(event->scheduler, stall->cause == STALL_BLOCKED));
	struct coro coro = { .address = stall->coroutines[0],
			     .scheduler = event->scheduler };

	if (stall->cause != STALL_DESCHEDULED && fits(latest, stall))
		return *latest;
	if (!coro.address ||
	    coro_read_again(&rows->request->snapshot, &coro) == CORO_IS_GONE)
		return (struct stall_evidence){ .coroutine = coro.address };

	/* Where it is parked now is not where it was during the stall. */
	struct stall_evidence evidence = describe(rows, &coro);

	evidence.stack = NULL;
	return evidence;
}

void stall_rows_update(struct stall_rows *rows, struct watch *watch)
{
	watch_events events;

	watch_take_events(watch, &events);
	array_each (event, &events) {
		if (rows->count < STALL_ROWS_MAX && event->sample)
			keep_evidence(rows, event);
		else if (!event->sample && rows->count++ < STALL_ROWS_MAX)
			no_memory_unless(array_add(
				&rows->list,
				(struct stall_row){
					event->stall,
					watch->schedulers
						.items[event->scheduler]
						.tid,
					evidence_for(rows, event) }));
		free(event->sample);
	}
	array_fini(&events);
}

/*
 * A loop is caught at any of its instructions and library calls, so its stack
 * counts from the program's innermost function.
 */
static uint64_t key_of(const struct stall_row *row)
{
	const struct stall_evidence *evidence = &row->evidence;
	const struct stack *stack = evidence->stack;
	uint64_t key =
		hash_mix(row->stall.cause + 1) ^ (uintptr_t)evidence->syscall;
	const struct site *innermost =
		stack ? user_frame_find(stack).site : NULL;
	bool counts = false;

	if (row->stall.cause == STALL_DESCHEDULED)
		return hash_mix(key ^ (row->stall.activity > THREAD_IS_ON_DISK
					       ? row->stall.activity
					       : 0));
	if (row->stall.cause == STALL_STARVED)
		return hash_mix(key ^ row->stall.coroutines[0] ^
				row->stall.coroutines[1]);
	if (!stack)
		return hash_mix(key ^ evidence->coroutine);
	for (size_t i = 0; i < stack->depth; i++) {
		const struct site *site = stack->sites[i];

		if (counts || site == innermost)
			key = hash_mix(
				key ^
				(counts || row->stall.cause == STALL_BLOCKED
					 ? site->pc
					 : site->function));
		counts |= site == innermost;
	}
	return key;
}

static int earliest_first(const void *left, const void *right)
{
	return COMPARE(((const struct stall_row *)left)->stall.span.start,
		       ((const struct stall_row *)right)->stall.span.start);
}

static int worst_first(const void *left, const void *right)
{
	return COMPARE(
		((const struct stall_group *)right)->worst->stall.span.length,
		((const struct stall_group *)left)->worst->stall.span.length);
}

void stall_rows_group(struct stall_rows *rows)
{
	struct map by_key = { 0 };

	array_sort(&rows->list, earliest_first);
	array_each (row, &rows->list) {
		struct stall_group *group =
			map_get(&by_key, key_of(row))
				?: map_put_new(&by_key, key_of(row),
					       sizeof(*group));

		if (!group)
			break;
		if (!group->count++ ||
		    row->stall.span.length > group->worst->stall.span.length)
			group->worst = row;
		group->key = key_of(row);
		group->total_ns += row->stall.span.length;
	}
	map_each (entry, &by_key)
		no_memory_unless(array_add(
			&rows->groups, *(struct stall_group *)entry->value));
	map_fini(&by_key, free);
	array_sort(&rows->groups, worst_first);
	array_each (group, &rows->groups)
		no_memory_unless(map_put(&by_key, group->key, group));
	array_each (row, &rows->list) {
		const struct stall_group *group = map_get(&by_key, key_of(row));

		row->group = group ? group - rows->groups.items + 1 : 0;
	}
	map_fini(&by_key, NULL);
}
