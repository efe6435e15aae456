#include "fake.h"
#include "unit.h"

#include "base/interrupt.h"
#include "base/ordered_jobs.h"
#include "inferior/scan/scan.h"

enum {
	SOUGHT = 0x7000,
	STRIDE = 0x1238,
};

struct hit_counter {
	struct scan scan;
	size_t count, limit;
	uint64_t last;
};

static bool count_hit(struct scan *scan, struct scan_hit hit, struct error *err)
{
	struct hit_counter *counter = (struct hit_counter *)scan;

	(void)err;
	CU_ASSERT(hit.address > counter->last);
	counter->last = hit.address;
	scan->done = ++counter->count == counter->limit;
	return true;
}

static struct hit_counter hit_counter_of(struct fake *fake)
{
	struct hit_counter counter = { .scan = { fake->target,
						 .visit = count_hit } };

	word_filter_add(&counter.scan.filter, SOUGHT, SOUGHT + 1);
	return counter;
}

/* Return how many can be read. */
static size_t sow(struct fake *fake)
{
	size_t count = 0;

	for (uint64_t at = FAKE_MEMORY; at < FAKE_MEMORY + FAKE_MEMORY_SIZE;
	     at += STRIDE) {
		fake_put(fake, at, SOUGHT);
		count += at - fake->hole >= fake->hole_size;
	}
	return count;
}

TEST(a_sieve_keeps_all_that_it_was_given)
{
	struct word_filter filter = { 0 };
	uint64_t starts[64];

	for (size_t i = 0; i < COUNT_OF(starts); i++) {
		starts[i] = unit_random() % 1000 + (i % 2 << 30);
		word_filter_add(&filter, starts[i], starts[i] + 9);
		for (size_t j = 0; j <= i; j++)
			CU_ASSERT(
				word_filter_matches(&filter, 0, starts[j]) &&
				word_filter_matches(&filter, 0, starts[j] + 8));
	}
	CU_ASSERT_FALSE(word_filter_matches(&filter, 0, 1 << 29));
}

TEST(a_scan_goes_on_past_a_hole_in_every_abi)
{
	for (const struct arch *const *arch = arch_tables; *arch; arch++)
		for (int big_endian = 0; big_endian <= 1; big_endian++) {
			AUTO_FAKE struct fake fake;
			struct error err;

			fake_init(&fake, *arch, big_endian);
			fake.hole = FAKE_MEMORY + 0x5000;
			fake.hole_size = 0x3000;

			struct hit_counter counter = hit_counter_of(&fake);
			size_t count = sow(&fake);

			CU_ASSERT(scan_memory(&counter.scan, &err));
			CU_ASSERT_EQUAL(counter.count, count);
		}
}

TEST(a_companion_shares_the_pass_and_may_end_early)
{
	AUTO_FAKE struct fake fake;
	struct error err;
	uint64_t last = FAKE_MEMORY + FAKE_MEMORY_SIZE - 8;

	fake_init(&fake, &arch_x86_64, false);
	sow(&fake);
	fake_put(&fake, last, last + 200);

	struct hit_counter companion = hit_counter_of(&fake);
	struct hit_counter shapes = { .scan = { fake.target,
						.filter.ahead = { 200, 1 },
						.visit = count_hit } };

	companion.limit = 10;
	shapes.scan.companion = &companion.scan;
	CU_ASSERT(scan_memory(&shapes.scan, &err));
	CU_ASSERT(companion.scan.was_companion);
	CU_ASSERT_EQUAL(companion.count, 10);
	CU_ASSERT(shapes.count == 1 && shapes.last == last);
}

TEST(ctrl_c_ends_a_scan)
{
	AUTO_FAKE struct fake fake;
	struct error err;

	fake_init(&fake, &arch_x86_64, false);

	struct hit_counter counter = hit_counter_of(&fake);
	size_t count = sow(&fake);

	interrupt_pending = true;
	CU_ASSERT_FALSE(scan_memory(&counter.scan, &err));
	interrupt_pending = false;
	CU_ASSERT_EQUAL(err.kind, ERROR_INTERRUPTED);
	CU_ASSERT(counter.count < count);
}

struct baton {
	size_t prepared[ORDERED_JOBS_THREADS_MAX];
	size_t finished;
};

static void prepare(void *context, unsigned thread, size_t job)
{
	((struct baton *)context)->prepared[thread] = job;
}

static bool finish(void *context, unsigned thread, size_t job)
{
	struct baton *baton = context;

	CU_ASSERT(baton->prepared[thread] == job && baton->finished == job);
	return ++baton->finished < 900;
}

TEST(ordered_jobs_finish_in_order_until_one_fails)
{
	struct baton baton = { 0 };

	CU_ASSERT_FALSE(ordered_jobs_run(
		&(struct ordered_jobs){ &baton, prepare, finish, false },
		1000));
	CU_ASSERT_EQUAL(baton.finished, 900);
}
