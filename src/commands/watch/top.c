#include "commands/watch/top.h"

#include "base/clock.h"
#include "base/intern_pool.h"
#include "base/no_memory.h"
#include "commands/coro/coro_table.h"
#include "commands/coro/describe.h"

enum { FILL_MAX = 1000 };

/* How long to try for the stack of the running coroutine. */
static const uint64_t PATIENCE_NS = 30 * MILLISECOND;

/*
 * A wait is the same one if it has the same due time, or nothing has run since.
 */
struct seen_wait {
	uint64_t due, clock;
	uint64_t since;
};

bool top_init(struct top *top, struct error *err)
{
	if (!watching_init(&top->watching, (struct watch_options){ 0 }, err))
		return false;
	top->began = top->watching.watch.started;
	return true;
}

static void drop_rows(struct top *top)
{
	array_each (coroutine, &top->coroutines)
		coro_row_fini(&coroutine->row);
	top->coroutines.count = top->lines.count = 0;
}

void top_fini(struct top *top)
{
	watching_fini(&top->watching);
	drop_rows(top);
	array_fini(&top->coroutines);
	array_fini(&top->lines);
	map_fini(&top->waits, free);
	filter_fini(&top->filter);
}

static double percent_of(const struct top *top, const struct run_count *count)
{
	return top_percent(count->looks, top->watching.watch.schedulers
						 .items[count->scheduler]
						 .load.looks);
}

static struct run_count *count_of(const struct map *runs,
				  const struct coro *coro)
{
	struct run_count *count = map_get(runs, coro->address);

	return count && count->start == coro->start && count->arg == coro->arg
		       ? count
		       : NULL;
}

/* Read the coroutines that may be shown. Whoever else ran has ended. */
static bool choose(struct top *top, const struct map *runs,
		   struct selection *chosen, struct error *err)
{
	struct request *request = top->watching.request;
	struct snapshot *snapshot = &request->snapshot;
	bool takes_all = top->filter.is_used || *top->search ||
			 top->sort == TOP_SORT_WAITED ||
			 (top->fills && snapshot->coros.count <= FILL_MAX);

	map_each (entry, runs)
		top->ended_percent += percent_of(top, entry->value);
	array_each (coro, &snapshot->coros) {
		top->states[coro->state]++;
		if ((!takes_all && !count_of(runs, coro)) ||
		    !watching_read_coroutine(
			    &top->watching, coro,
			    coro->kind == CORO_IDLE ? 0 : PATIENCE_NS))
			continue;
		if (count_of(runs, coro))
			top->ended_percent -=
				percent_of(top, count_of(runs, coro));
		if (!array_add(&chosen->ids, snapshot_id(snapshot, coro)))
			return error_no_memory(err);
	}
	top->ended_percent = MAX(top->ended_percent, 0);
	return !chosen->ids.count ||
	       filter_apply(&top->filter, request, chosen, err);
}

static uint64_t observe_wait(const struct map *before, struct map *now,
			     const struct snapshot *snapshot,
			     const struct coro *coro)
{
	const struct seen_wait *old = map_get(before, coro->address);
	const struct scheduler *scheduler = snapshot_scheduler(snapshot, coro);
	uint64_t time = snapshot->runtime.target->stopped_at;
	struct seen_wait *seen =
		coro->state > CORO_RUNNABLE
			? map_put_new(now, coro->address, sizeof(*seen))
			: NULL;

	if (!seen)
		return 0;
	*seen = (struct seen_wait){ coro->has_timeout ? coro->due : 0,
				    scheduler->current == scheduler->idle
					    ? scheduler->clock
					    : 0,
				    time };
	if (old && ((seen->due && seen->due == old->due) ||
		    (seen->clock && seen->clock == old->clock)))
		seen->since = old->since;
	return (time - seen->since) / 1000;
}

static int busiest_first(const void *left, const void *right)
{
	const struct top_coroutine *a = left;
	const struct top_coroutine *b = right;

	return COMPARE(b->run_percent, a->run_percent)
		       ?: COMPARE(a->row.id, b->row.id);
}

static void add_rows(struct top *top, const struct map *runs,
		     const struct selection *chosen)
{
	struct request *request = top->watching.request;
	struct map before = top->waits;

	top->waits = (struct map){ 0 };
	array_each (id, &chosen->ids) {
		const struct coro *coro = selection_coro(chosen, *id);
		const struct run_count *count = count_of(runs, coro);

		if (!no_memory_unless(array_add(
			    &top->coroutines,
			    (struct top_coroutine){
				    .run_percent =
					    count ? percent_of(top, count)
						  : 0 })))
			break;

		struct top_coroutine *added = array_last(&top->coroutines);

		coro_row_init(&added->row, request, coro);
		added->row.observed_us = observe_wait(&before, &top->waits,
						      &request->snapshot, coro);
		added->handler = describe_handler(&request->snapshot, coro,
						  &added->row.identity);
		/*
		 * A running coroutine whose stack we could not take is not
		 * damaged.
		 */
		if (!coro->stack->depth)
			text_fini(&added->row.error);
	}
	map_fini(&before, free);
	array_sort(&top->coroutines, busiest_first);
}

/*
 * Whether the last census has those that took a noticeable share of the time.
 */
static bool census_has_all(struct top *top, const struct map *runs)
{
	map_each (entry, runs) {
		const struct coro *coro = snapshot_coro(
			&top->watching.request->snapshot, entry->key);

		if ((!coro || !count_of(runs, coro)) &&
		    percent_of(top, entry->value) >= 1)
			return false;
	}
	return true;
}

bool top_refresh(struct top *top, struct error *err)
{
	struct watch *watch = &top->watching.watch;
	CLEANUP(selection_fini)
	struct selection chosen = { &top->watching.request->snapshot, { 0 } };
	struct map runs;
	uint64_t ended = watch_end_interval(watch, &runs);

	top->duration_ns = clock_now() - top->began;
	top->began += top->duration_ns;
	top->ended_percent =
		top_percent(ended, watch->schedulers.items->load.looks);
	memset(top->states, 0, sizeof(top->states));
	drop_rows(top);

	bool ok = ((census_has_all(top, &runs) &&
		    watching_reuse_census(&top->watching)) ||
		   watching_take_census(&top->watching, err)) &&
		  choose(top, &runs, &chosen, err);

	if (ok) {
		add_rows(top, &runs, &chosen);
		top_arrange(top);
	}
	map_fini(&runs, free);
	return ok && no_memory_check(err);
}

static bool matches(const struct top *top,
		    const struct top_coroutine *coroutine)
{
	AUTO_TEXT struct text cells = { 0 };

	if (*top->search)
		coro_table_write_cells(&coroutine->row, &cells);
	return strcasestr(text_string(&cells), top->search);
}

static int compare_lines(const void *left, const void *right, void *context)
{
	const struct top_line *a = left;
	const struct top_line *b = right;
	enum top_sort sort = ((const struct top *)context)->sort;
	int order = sort == TOP_SORT_RUN
			    ? COMPARE(b->run_percent, a->run_percent)
			    : 0;

	if (sort == TOP_SORT_WAITED)
		order = COMPARE(b->waited_us, a->waited_us);
	return order ?: COMPARE(a->busiest->row.id, b->busiest->row.id);
}

/* The line of COROUTINE's group. GROUPS is a pool of the keys so far. */
static struct top_line *find_line(struct top *top, struct map *groups,
				  const struct top_coroutine *coroutine)
{
	const char *key = top->grouping == TOP_BY_HANDLER
				  ? coroutine->handler
				  : coroutine->row.identity.stream;
	size_t index = top->lines.count;

	if (top->grouping != TOP_BY_COROUTINE) {
		const struct pooled *group =
			pool_intern(groups, key ?: "", key ? strlen(key) : 0);

		if (!group)
			return NULL;
		index = group->number;
	}
	if (index == top->lines.count &&
	    !array_add(&top->lines,
		       (struct top_line){ .busiest = coroutine, .key = key }))
		return NULL;
	return &top->lines.items[index];
}

void top_arrange(struct top *top)
{
	struct map groups = { 0 };

	top->lines.count = 0;
	array_each (coroutine, &top->coroutines) {
		if (!matches(top, coroutine))
			continue;

		struct top_line *line = find_line(top, &groups, coroutine);

		if (!no_memory_unless(line))
			break;
		line->count++;
		line->run_percent += coroutine->run_percent;
		if (top->sort == TOP_SORT_WAITED)
			line->waited_us = MAX(line->waited_us,
					      coro_row_age(&coroutine->row).us);
	}
	pool_fini(&groups);
	if (top->lines.count)
		qsort_r(top->lines.items, top->lines.count,
			sizeof(*top->lines.items), compare_lines, top);
}
