#include "perf/stat/breakdown.h"

#include "base/intern_pool.h"
#include "coro/backtrace.h"

#include <linux/perf_event.h>
#include <math.h>

/* Treat this as 100%: counters read one after another differ by that much. */
static const double FULL_PERCENT = 99.5;

struct builder {
	struct breakdown *breakdown;
	struct snapshot *snapshot; /* may be NULL */
	struct map indexes; /* key -> index + 1, in the list being made */
	struct map ended;   /* coroutines that ended after an old snapshot */
};

static void builder_fini(struct builder *builder)
{
	map_fini(&builder->indexes, NULL);
	map_fini(&builder->ended, NULL);
}

double breakdown_running_percent(const struct table_event *event)
{
	double percent =
		100.0 * (double)event->running_ns / (double)event->enabled_ns;

	return event->enabled_ns && percent < FULL_PERCENT ? percent : 100;
}

/*
 * Scale COUNT up for multiplexing. With --cpu, the event is meant to be off
 * while on other CPUs, so it is not scaled.
 */
static uint64_t scaled(const struct table *table, size_t index, uint64_t count)
{
	double percent = breakdown_running_percent(&table->events[index]);

	if (percent == 100 || percent == 0 || (table->flags & TABLE_SOME_CPUS))
		return count;

	double estimate = (double)count * 100 / percent;

	return estimate < 0x1p63 ? (uint64_t)estimate : INT64_MAX;
}

static bool is_known(const struct breakdown *breakdown,
		     const struct share *share, size_t index)
{
	const struct table *table = breakdown->table;
	const struct table_event *event = &table->events[index];

	if (!breakdown_has_count(event))
		return false;
	if (event->flags & EVENT_OF_DEVICE)
		return share->has_all_events && !share->tid;
	return share->has_all_events || (event->flags & EVENT_SAMPLED) ||
	       (table->flags & TABLE_EXACT);
}

double breakdown_value(const struct breakdown *breakdown,
		       const struct share *share, size_t index)
{
	return is_known(breakdown, share, index)
		       ? (double)share->counts[index] *
				 table_scale(&breakdown->table->events[index])
		       : NAN;
}

/* Saturate at INT64_MAX, so that a damaged table cannot make a sum wrap. */
static void add_to(uint64_t *sum, uint64_t part)
{
	*sum = MIN(*sum + part, INT64_MAX);
}

static void add_row(const struct table *table, const struct table_row *row,
		    struct share *share)
{
	add_to(&share->switches, row->switches);
	for (size_t i = 0; i < table->event_count; i++)
		add_to(&share->counts[i], scaled(table, i, row->counts[i]));
}

/* Find the share with KEY, or add BLANK for it. NULL if memory ran out. */
static struct share *find_share(struct builder *builder, struct shares *shares,
				uint64_t key, struct share blank)
{
	uintptr_t index = (uintptr_t)map_get(&builder->indexes, key);

	if (index)
		return &shares->list.items[index - 1];
	if (!array_add(&shares->list, blank) ||
	    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	    !map_put(&builder->indexes, key, (void *)shares->list.count)) {
		no_memory_note();
		return NULL;
	}
	return array_last(&shares->list);
}

static void add_page(struct builder *builder, const struct table_row *row)
{
	const struct coro_extent *owner = snapshot_stack_owner(
		builder->snapshot, row->key, TABLE_PAGE_SIZE);
	struct coro *coro = owner ? owner->coro : NULL;

	if (!coro || map_get(&builder->ended, coro->address))
		return;

	struct share *share = find_share(
		builder, &builder->breakdown->by[BY_COROUTINE], coro->address,
		(struct share){ .key = coro->address,
				.tid = row->tid,
				.start = coro->start,
				.arg = coro->arg,
				.number = 1,
				.coro = coro,
				.kind = coro->kind });

	if (share)
		add_row(builder->breakdown->table, row, share);
}

static void take_row(struct builder *builder, const struct table_row *row)
{
	struct breakdown *breakdown = builder->breakdown;
	struct share share = { .key = row->key, .number = row->number };
	enum split split = BY_COROUTINE;

	switch (row->kind) {
	case ROW_PAGE:
		add_page(builder, row);
		return;
	case ROW_MANY_ENDED:
		share.key = 0;
		/* fall through */
	case ROW_ENDED:
		share.tid = row->tid;
		share.start = row->start;
		share.arg = row->arg;
		break;
	case ROW_THREAD:
		split = BY_THREAD;
		share.tid = row->key;
		share.has_all_events = row->number;
		break;
	case ROW_CPU:
	case ROW_INTERVAL:
		split = row->kind == ROW_CPU ? BY_CPU : BY_INTERVAL;
		share.is_interval = split == BY_INTERVAL;
		share.has_all_events = true;
		break;
	default:
		return;
	}
	add_row(breakdown->table, row, &share);
	no_memory_unless(array_add(&breakdown->by[split].list, share));
}

void breakdown_add(struct share *sum, const struct share *part)
{
	add_to(&sum->number, part->number);
	add_to(&sum->switches, part->switches);
	for (size_t i = 0; i < TABLE_EVENTS_MAX; i++)
		add_to(&sum->counts[i], part->counts[i]);
}

/*
 * In the table, each interval holds the totals up to its end. Subtract the one
 * before. If older intervals were dropped, the first row includes them.
 */
static void subtract_intervals(struct shares *shares)
{
	struct share *items = shares->list.items;

	array_sort(&shares->list, array_by_address);
	for (size_t at = shares->list.count; at-- > 1;) {
		items[at].since_ns = items[at - 1].key;
		for (size_t i = 0; i < TABLE_EVENTS_MAX; i++)
			items[at].counts[i] -= MIN(items[at - 1].counts[i],
						   items[at].counts[i]);
	}
}

static uint64_t sum_of(const struct shares *shares, size_t index)
{
	uint64_t sum = 0;

	array_each (share, &shares->list)
		add_to(&sum, share->counts[index]);
	return sum;
}

/* Whether the rows count every occurrence of EVENT, and are not estimates. */
static bool is_exact(const struct table *table, const struct table_event *event)
{
	return !(event->flags & EVENT_IS_CLOCK) &&
	       ((table->flags & TABLE_EXACT) ||
		event->type == PERF_TYPE_SOFTWARE ||
		event->type == PERF_TYPE_TRACEPOINT);
}

/* Scale SHARES down if they exceed TOTAL. What is left is unattributed. */
static void fit_to_total(struct shares *shares, size_t index, uint64_t total)
{
	uint64_t sum = sum_of(shares, index);
	uint64_t left = total;

	array_each (share, &shares->list) {
		uint64_t *count = &share->counts[index];

		if (sum > total)
			*count = (uint64_t)((double)*count / (double)sum *
					    (double)total);
		*count = MIN(*count, left);
		left -= *count;
	}
	shares->unattributed.counts[index] = left;
	shares->unattributed.has_all_events = true;
}

/*
 * The rows may add up to more than the total, for two reasons. Samples still
 * arrive after the counters have been read: then exact rows are right, and the
 * total is raised. And a timer's sample stands for a whole period: then the
 * rows are estimates, and are scaled down.
 */
static void reconcile(struct breakdown *breakdown, size_t index)
{
	const struct table *table = breakdown->table;
	const struct table_event *event = &table->events[index];
	uint64_t total = scaled(table, index, event->count);

	for (enum split split = 0; split < SPLITS; split++)
		array_each (share, &breakdown->by[split].list)
			if (!is_known(breakdown, share, index))
				share->counts[index] = 0;
	if (is_exact(table, event))
		total = MAX(total, sum_of(&breakdown->by[BY_COROUTINE], index));
	breakdown->total.counts[index] = total;
	for (enum split split = 0; split < SPLITS; split++)
		fit_to_total(&breakdown->by[split], index, total);
}

static int busiest_first(const void *left, const void *right, void *context)
{
	const struct breakdown *breakdown = context;
	const struct share *a = left;
	const struct share *b = right;

	for (size_t i = breakdown->sort_event;
	     i < breakdown->table->event_count; i++)
		if (a->counts[i] != b->counts[i])
			return COMPARE(b->counts[i], a->counts[i]);
	return a->switches != b->switches ? COMPARE(b->switches, a->switches)
					  : COMPARE(a->key, b->key);
}

static void sort_split(struct breakdown *breakdown, enum split split)
{
	if (breakdown->by[split].list.count)
		qsort_r(breakdown->by[split].list.items,
			breakdown->by[split].list.count, sizeof(struct share),
			busiest_first, breakdown);
}

static void sort_rows(struct breakdown *breakdown)
{
	const struct table *table = breakdown->table;

	for (size_t i = table->event_count; i-- > 0;)
		if (breakdown->total.counts[i] &&
		    !(table->events[i].flags & EVENT_OF_DEVICE))
			breakdown->sort_event = i;
	sort_split(breakdown, BY_COROUTINE);
	sort_split(breakdown, BY_THREAD);
	array_sort(&breakdown->by[BY_CPU].list, array_by_address);
}

bool breakdown_init(struct breakdown *breakdown, const struct table *table,
		    struct snapshot *snapshot, bool current, struct error *err)
{
	CLEANUP(builder_fini)
	struct builder builder = { .breakdown = breakdown,
				   .snapshot = snapshot };

	*breakdown = (struct breakdown){ .table = table,
					 .total.has_all_events = true };

	for (size_t i = 0; !current && i < table->row_count; i++)
		if (table_row(table, i)->kind == ROW_ENDED &&
		    !map_put(&builder.ended, table_row(table, i)->key,
			     &builder))
			return error_no_memory(err);
	for (size_t i = 0; i < table->row_count; i++)
		take_row(&builder, table_row(table, i));
	subtract_intervals(&breakdown->by[BY_INTERVAL]);
	for (size_t i = 0; i < table->event_count; i++)
		reconcile(breakdown, i);
	sort_rows(breakdown);

	array_each (share, &breakdown->by[BY_COROUTINE].list) {
		if (!current)
			share->coro = NULL;
		if (share->coro && !backtrace_take(snapshot, share->coro, err))
			return false;
	}
	return true;
}

static bool keeps(struct breakdown *breakdown, const struct share *share,
		  const struct map *chosen)
{
	if (share->coro && map_get(chosen, share->key))
		return true;
	breakdown_add(&breakdown->left_out, share);
	return false;
}

void breakdown_keep(struct breakdown *breakdown, const struct map *chosen)
{
	array_keep_if(share, &breakdown->by[BY_COROUTINE].list,
		      keeps(breakdown, share, chosen));
}

void breakdown_group(struct breakdown *breakdown)
{
	struct shares *by = breakdown->by;

	for (enum split split = BY_HANDLER; split <= BY_START; split++) {
		CLEANUP(builder_fini) struct builder builder = { 0 };
		struct map names = { 0 };

		array_each (coro, &by[BY_COROUTINE].list) {
			struct share blank = { .key = coro->start,
					       .start = coro->start,
					       .kind = coro->kind };

			if (split != BY_START) {
				const char *name =
					split == BY_HANDLER
						? coro->handler
						: coro->identity.stream;
				const struct pooled *pooled =
					pool_intern(&names, name ?: "",
						    name ? strlen(name) : 0);

				blank = (struct share){
					.key = pooled ? pooled->number : 0,
					.handler = name
				};
			}

			struct share *share = find_share(&builder, &by[split],
							 blank.key, blank);

			if (share)
				breakdown_add(share, coro);
		}
		pool_fini(&names);
		by[split].unattributed = by[BY_COROUTINE].unattributed;
		sort_split(breakdown, split);
	}
}

void breakdown_fini(struct breakdown *breakdown)
{
	for (enum split split = 0; split < SPLITS; split++)
		array_fini(&breakdown->by[split].list);
}
