#include "unit.h"

#include "perf/collector/attribution.h"
#include "perf/collector/collector.h"
#include "perf/stat/breakdown.h"

enum {
	TID = 7,
	STACK_SIZE = 1 << 16,
};

static const uint64_t TOP = UINT64_C(0x7f0000100000);

struct bench {
	struct table *table;
	struct attribution *attribution;
};

static struct bench bench_new(void)
{
	static const struct plan plan = { .event_count = 1,
					  .events[0].scale = 1 };
	struct bench bench = { table_new(&plan),
			       calloc(1, sizeof(struct attribution)) };

	if (!bench.table || !bench.attribution)
		abort();
	bench.attribution->rows.table = bench.table;
	bench.table->events[0].flags = EVENT_SAMPLED;
	return bench;
}

static void bench_fini(struct bench *bench)
{
	table_free(bench->table);
	free(bench->attribution);
}

static void add(struct bench *bench, uint64_t sp, uint64_t count)
{
	attribution_sample(
		bench->attribution,
		&(struct sample){ .tid = TID, .sp = sp, .period = count }, 0);
}

static void end(struct bench *bench, uint64_t top, uint64_t start)
{
	attribution_exit(bench->attribution,
			 &(struct sample){ .tid = TID, .sp = top - 999 },
			 &(struct shape){ .address = top - 500,
					  .start = start,
					  .top = top },
			 STACK_SIZE);
}

static uint64_t sum_of(const struct table *table, enum row_kind kind)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < table->row_count; i++)
		if (table_row(table, i)->kind == kind)
			sum += table_row(table, i)->counts[0];
	return sum;
}

TEST(an_exit_takes_its_own_pages_and_no_others)
{
	CLEANUP(bench_fini) struct bench bench = bench_new();

	add(&bench, TOP - 800, 1);
	add(&bench, TOP - STACK_SIZE, 20);
	add(&bench, TOP - STACK_SIZE - 9000, 300);
	end(&bench, TOP, 1);
	add(&bench, TOP - 800, 4000);
	CU_ASSERT_EQUAL(sum_of(bench.table, ROW_ENDED), 21);
	CU_ASSERT_EQUAL(sum_of(bench.table, ROW_PAGE), 4300);
}

TEST(threads_that_exit_together_keep_their_last_counts_apart)
{
	enum { THREADS = 200 };
	CLEANUP(bench_fini) struct bench bench = bench_new();

	bench.table->flags = TABLE_EXACT;
	for (int round = 0; round < 2; round++)
		for (int tid = 1; tid <= THREADS; tid++) {
			uint64_t top = TOP + (uint64_t)tid * 2 * STACK_SIZE;
			struct sample sample = { .tid = tid,
						 .sp = top - 999,
						 .period = 1 };

			if (round)
				attribution_sample(bench.attribution, &sample,
						   0);
			else
				attribution_exit(
					bench.attribution, &sample,
					&(struct shape){ .address = top - 500,
							 .top = top },
					STACK_SIZE);
		}
	CU_ASSERT_EQUAL(sum_of(bench.table, ROW_ENDED), THREADS);
}

TEST(any_number_of_exits_keeps_the_table_bounded_and_the_sum)
{
	CLEANUP(bench_fini) struct bench bench = bench_new();
	uint64_t total = 0;

	for (int i = 0; i < 3 * ATTRIBUTION_ENDED_MAX; i++) {
		uint64_t top = TOP + unit_random() % 50 * 2 * STACK_SIZE;
		uint64_t count = unit_random() % 9 + 1;

		add(&bench, top - 1000 - unit_random() % 60000, count);
		total += count;
		if (unit_random() % 4)
			end(&bench, top, unit_random() % 3);
	}
	CU_ASSERT(bench.table->row_count < ATTRIBUTION_ENDED_MAX + 1000);
	CU_ASSERT(sum_of(bench.table, ROW_MANY_ENDED) > 0);
	CU_ASSERT_EQUAL(sum_of(bench.table, ROW_ENDED) +
				sum_of(bench.table, ROW_MANY_ENDED) +
				sum_of(bench.table, ROW_PAGE),
			total);
}

TEST(a_full_table_says_so)
{
	CLEANUP(bench_fini) struct bench bench = bench_new();

	for (uint64_t i = 0; i < TABLE_ROWS_MAX; i++)
		add(&bench, TOP + i * TABLE_PAGE_SIZE, 1);
	CU_ASSERT(bench.table->flags & TABLE_FULL);
	CU_ASSERT_EQUAL(bench.table->row_count, TABLE_ROWS_MAX);
}

/* Each reading is a struct group_reading with two values. */
static void add_switches(struct bench *bench, struct switch_group *group,
			 const uint64_t readings[][5], size_t count)
{
	for (size_t i = 0; i < count; i++)
		attribution_switch(
			bench->attribution, group,
			&(struct sample){ .sp = TOP,
					  .reading =
						  (const void *)readings[i] });
}

TEST(counts_across_lost_switches_go_to_nobody)
{
	CLEANUP(bench_fini) struct bench bench = bench_new();
	struct switch_group group = { .tid = TID, .member_count = 1 };
	const uint64_t readings[][5] = { { 2, 0, 0, 1, 10 },
					 { 2, 0, 0, 4, 500 },
					 { 2, 0, 0, 5, 503 } };

	add_switches(&bench, &group, readings, COUNT_OF(readings));
	CU_ASSERT_EQUAL(sum_of(bench.table, ROW_PAGE), 13);
	CU_ASSERT_EQUAL(sum_of(bench.table, ROW_THREAD), 503);
}

TEST(a_switch_group_that_was_multiplexed_attributes_no_more)
{
	CLEANUP(bench_fini) struct bench bench = bench_new();
	struct switch_group group = { .tid = TID,
				      .member_count = 1,
				      .has_hardware = true };
	const uint64_t readings[][5] = { { 2, 1000000, 1000000, 1, 10 },
					 { 2, 6000000, 2000000, 2, 500 },
					 { 2, 7000000, 3000000, 3, 503 } };

	add_switches(&bench, &group, readings, COUNT_OF(readings));
	CU_ASSERT_EQUAL(sum_of(bench.table, ROW_PAGE), 10);
}

TEST(a_multiplexed_event_is_scaled_in_its_total_and_its_rows)
{
	CLEANUP(bench_fini) struct bench bench = bench_new();
	CLEANUP(breakdown_fini) struct breakdown breakdown = { 0 };
	struct table_event *event = &bench.table->events[0];
	struct error err;

	add(&bench, TOP - 800, 30);
	end(&bench, TOP, 1);
	event->count = 100;
	event->enabled_ns = 4000;
	event->running_ns = 1000;
	REQUIRE(breakdown_init(&breakdown, bench.table, NULL, true, &err));
	REQUIRE(breakdown.by[BY_COROUTINE].list.count == 1);
	CU_ASSERT_EQUAL(breakdown.total.counts[0], 400);
	CU_ASSERT_EQUAL(breakdown.by[BY_COROUTINE].list.items[0].counts[0],
			120);
	CU_ASSERT_EQUAL(breakdown.by[BY_COROUTINE].unattributed.counts[0], 280);
}

TEST(a_false_layout_does_not_lead_past_the_copy_of_a_stack)
{
	struct shape_layout layout = { .word_size = 8, .size = 64 };
	uint64_t stack[] = { TOP + 64 };
	struct sample sample = { .sp = TOP,
				 .stack = (uint8_t *)stack,
				 .stack_size = sizeof(stack) };

	CU_ASSERT(!sample_find_shape(&sample, &layout, &(struct shape){ 0 }));
}

static void ignore_report(struct collector_callbacks *frontend)
{
	(void)frontend;
}

TEST(a_request_to_stop_that_comes_before_the_start_is_not_lost)
{
	static const struct plan plan = { .duration_ns = 1 };
	struct table *table = table_new(&plan);

	REQUIRE(table);
	table->request = REQUEST_STOP;
	collector_run(
		&plan, table,
		&(struct collector_callbacks){ ignore_report, .wake_fd = -1 });
	CU_ASSERT(table->state == TABLE_DONE && table->request == REQUEST_STOP);
	table_free(table);
}
