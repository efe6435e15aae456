#include "serve/thread_table.h"

#include "base/no_memory.h"
#include "coro/selection.h"
#include "inferior/live/descriptors.h"

enum { FIRST_ID = 10000001 }; /* above any id that the kernel gives */

void thread_table_clear(struct thread_table *table)
{
	map_fini(&table->by_address, NULL);
	map_fini(&table->by_id, free);
	array_fini(&table->listed);
}

bool thread_table_set_filter(struct thread_table *table,
			     const struct args *args, struct error *err)
{
	struct filter filter = { 0 };

	if (args->words.count)
		return error_usage(err, "unexpected argument \"%s\"",
				   args->words.items->text);
	if (!filter_init(&filter, args, err)) {
		filter_fini(&filter);
		return false;
	}
	filter_fini(&table->filter);
	table->filter = filter;
	table->limit = args_has(args, "limit") ? filter.limit : THREADS_LISTED;
	map_each (entry, &table->by_id)
		((struct served_thread *)entry->value)->is_listed = false;
	return true;
}

static struct served_thread *get_by_id(struct thread_table *table, uint64_t id,
				       int tid)
{
	struct served_thread *thread =
		thread_table_find(table, id)
			?: map_put_new(&table->by_id, id, sizeof(*thread));

	if (thread) {
		thread->id = id;
		thread->tid = tid;
	}
	return thread;
}

/* One that has ended still runs a little, as it frees its stack and leaves. */
static bool is_same(struct thread_table *table,
		    const struct served_thread *thread, const struct coro *coro,
		    int tid)
{
	struct live_view *view = table->view;
	struct coro_stack stack;

	if (thread->tid != tid || thread->start != coro->start ||
	    thread->arg != coro->arg)
		return false;
	return !thread->has_ended ||
	       (coro_read_stack(&view->snapshot.runtime, coro, &stack) &&
		!stack.in_use) ||
	       (live_view_is_in(view, view->stub->stop.regs.value[REG_PC],
				FUNCTION_FREE_STACK) &&
		table->last_ended == thread->id);
}

static struct served_thread *get_coroutine(struct thread_table *table, int tid,
					   const struct coro *coro)
{
	struct served_thread *thread =
		map_get(&table->by_address, coro->address);

	if (thread && is_same(table, thread, coro, tid))
		return thread;
	if (thread)
		thread->has_ended = true;
	thread = get_by_id(table,
			   coro->kind == CORO_MAIN
				   ? (uint64_t)tid
				   : FIRST_ID + table->ids_given++,
			   tid);
	if (!thread || !no_memory_unless(map_put(&table->by_address,
						 coro->address, thread)))
		return NULL;
	thread->address = coro->address;
	thread->base = coro->kind == CORO_MAIN ? 0 : coro_frames_base(coro);
	thread->start = coro->start;
	thread->arg = coro->arg;
	return thread;
}

struct served_thread *thread_table_get(struct thread_table *table, int tid,
				       uint64_t address)
{
	struct coro coro;

	if (address &&
	    coro_read(&table->view->snapshot.runtime, address, &coro))
		return get_coroutine(table, tid, &coro);
	return get_by_id(table, tid, tid);
}

/*
 * The library lists coroutines by age. So one that has moved back in that list,
 * or behind a younger one, is a new coroutine on an old stack.
 */
static void find_reused_stacks(struct thread_table *table)
{
	struct snapshot *snapshot = &table->view->snapshot;

	array_each (scheduler, &snapshot->runtime.schedulers) {
		size_t rank = 0;
		size_t youngest = 0;

		snapshot_each_of (coro, snapshot, scheduler) {
			struct served_thread *thread =
				map_get(&table->by_address, coro->address);

			rank++;
			if (!thread || !thread->rank || !thread->base)
				continue;
			if (rank > thread->rank || thread->rank < youngest)
				thread->has_ended = true;
			else
				youngest = thread->rank;
		}
	}
}

/* The known thread that CORO is, or NULL. */
static struct served_thread *find_known(struct thread_table *table,
					const struct coro *coro)
{
	const struct os_thread *os =
		snapshot_scheduler(&table->view->snapshot, coro)->thread;
	struct served_thread *thread =
		map_get(&table->by_address, coro->address);

	return os && thread && is_same(table, thread, coro, os->tid) ? thread
								     : NULL;
}

static void keep(struct thread_table *table, const struct coro *coro,
		 bool is_listed)
{
	const struct snapshot *snapshot = &table->view->snapshot;
	const struct scheduler *scheduler = snapshot_scheduler(snapshot, coro);
	struct served_thread *thread =
		scheduler->thread
			? get_coroutine(table, scheduler->thread->tid, coro)
			: NULL;

	if (!thread)
		return;
	thread->is_kept = true;
	thread->is_listed = is_listed;
	thread->rank = snapshot_id(snapshot, coro) - scheduler->first;
}

/* GDB deletes a thread that we leave out, with its breakpoints. So it stays. */
static void choose_coroutines(struct thread_table *table)
{
	struct live_view *view = table->view;
	CLEANUP(selection_fini)
	struct selection chosen = { .snapshot = &view->snapshot };
	CLEANUP(descriptors_fini)
	struct descriptors descriptors = { .target = view->target };
	size_t count = 0;

	array_each (coro, &view->snapshot.coros) {
		const struct served_thread *thread = find_known(table, coro);
		bool stays =
			coro->on_cpu || coro->kind == CORO_MAIN ||
			(thread && (thread->is_listed || thread->is_pinned));

		if (stays || thread)
			keep(table, coro, stays);
		count += stays && (!table->filter.is_used ||
				   (thread && thread->is_listed &&
				    coro->kind == CORO_USER));
	}
	if (view->snapshot.coros.count)
		filter_apply_to(&table->filter, &view->identities, &descriptors,
				&chosen, IGNORE_ERROR);
	table->matching = chosen.ids.count;
	for (size_t i = 0; i < chosen.ids.count && count < table->limit; i++) {
		const struct coro *coro =
			selection_coro(&chosen, chosen.ids.items[i]);
		const struct served_thread *thread = find_known(table, coro);

		if (!thread || !thread->is_listed) {
			keep(table, coro, true);
			count++;
		}
	}
}

static void drop_exited(struct thread_table *table)
{
	struct map old = table->by_id;

	table->by_id = (struct map){ 0 };
	map_fini(&table->by_address, NULL);
	map_each (entry, &old) {
		struct served_thread *thread = entry->value;

		if (!thread->is_kept ||
		    !map_put(&table->by_id, thread->id, thread)) {
			free(thread);
			continue;
		}
		thread->is_kept = false;
		if (thread->address)
			no_memory_unless(map_put(&table->by_address,
						 thread->address, thread));
	}
	map_fini(&old, NULL);
}

static void add_listed(struct thread_table *table, struct served_thread *thread)
{
	/* NOLINTNEXTLINE(bugprone-sizeof-expression) */
	no_memory_unless(array_add(&table->listed, thread));
}

void thread_table_list(struct thread_table *table)
{
	struct live_view *view = table->view;

	live_view_update(
		view, filter_needs(&table->filter) |
			      (table->filter.sort
				       ? SNAPSHOT_STACKS |
						 filter_detail(&table->filter)
				       : 0));
	if (table->missed_exits &&
	    runtime_build(&view->snapshot.runtime).has_list)
		find_reused_stacks(table);
	table->missed_exits = false;
	choose_coroutines(table);

	/* A coroutine that is on its way out may be in no snapshot. */
	array_each (os, &view->target->threads) {
		struct served_thread *running =
			thread_table_running(table, os->tid);

		if (running)
			running->is_kept = running->is_listed = true;
	}
	drop_exited(table);

	/* In this order, GDB's first numbers are the ids of a listing. */
	table->listed.count = 0;
	array_each (coro, &view->snapshot.coros) {
		struct served_thread *thread =
			map_get(&table->by_address, coro->address);

		if (thread && thread->is_listed)
			add_listed(table, thread);
	}
	array_each (os, &view->target->threads) {
		struct served_thread *running =
			thread_table_running(table, os->tid);

		if (running &&
		    !snapshot_coro(&view->snapshot, running->address))
			add_listed(table, running);
	}
}
