#include "unit.h"

#include "base/clock.h"
#include "watch/lag.h"
#include "watch/stall_detector.h"

enum { IDLE = 0x100, FIRST = 0x200, SECOND_ONE = 0x300 };

/* A made-up scheduler, which is looked at once a millisecond. */
struct scene {
	struct stall_detector detector;
	struct look look;
	struct stall stalls[4];
	size_t count;
};

static void keep(void *context, const struct stall *stall)
{
	struct scene *scene = context;

	scene->stalls[scene->count++ % COUNT_OF(scene->stalls)] = *stall;
}

static void run(struct scene *scene, unsigned ms, uint64_t coroutine,
		enum thread_activity activity, bool has_cpu)
{
	struct look *look = &scene->look;

	while (ms--) {
		look->time += MILLISECOND;
		look->coroutine = coroutine;
		look->is_idle = coroutine == IDLE;
		look->state.activity = activity;
		look->state.cpu_ns += has_cpu ? MILLISECOND : 0;
		stall_detector_add(&scene->detector, look);
	}
}

static void wait_for_events(struct scene *scene, unsigned ms)
{
	run(scene, ms, IDLE, THREAD_IS_ASLEEP, false);
	scene->look.round++;
}

static void begin(struct scene *scene)
{
	*scene = (struct scene){ .detector = { .threshold_ns = 50 * MILLISECOND,
					       .report = keep,
					       .context = scene },
				 .look = { .time = SECOND,
					   .state.cpu_ns = SECOND } };
	wait_for_events(scene, 500);
}

static bool is(const struct stall *stall, enum stall_cause cause, unsigned ms,
	       uint64_t coroutine)
{
	return stall->cause == cause &&
	       stall->span.length == ms * MILLISECOND &&
	       stall->coroutines[0] == coroutine;
}

TEST(turns_back_to_back_are_separate_stalls)
{
	struct scene scene;

	begin(&scene);
	run(&scene, 100, FIRST, THREAD_IS_RUNNABLE, true);
	run(&scene, 70, SECOND_ONE, THREAD_IS_ON_DISK, false);
	scene.look.round++;
	run(&scene, 60, SECOND_ONE, THREAD_IS_RUNNABLE, true);
	wait_for_events(&scene, 500);
	REQUIRE(scene.count == 3);
	CU_ASSERT(is(&scene.stalls[0], STALL_SPINNING, 100, FIRST));
	CU_ASSERT(is(&scene.stalls[1], STALL_BLOCKED, 70, SECOND_ONE));
	CU_ASSERT(is(&scene.stalls[2], STALL_SPINNING, 60, SECOND_ONE));
}

TEST(a_short_turn_that_gets_no_cpu_blames_nobody)
{
	struct scene scene;

	begin(&scene);
	run(&scene, 10, FIRST, THREAD_IS_RUNNABLE, true);
	run(&scene, 90, FIRST, THREAD_IS_RUNNABLE, false);
	wait_for_events(&scene, 10);
	REQUIRE(scene.count == 1);
	CU_ASSERT(is(&scene.stalls[0], STALL_DESCHEDULED, 100, 0));
}

TEST(a_round_of_many_short_turns_blames_nobody)
{
	struct scene scene;

	begin(&scene);
	for (uint64_t i = 0; i < 40; i++)
		run(&scene, 2, FIRST + i, THREAD_IS_RUNNABLE, true);
	wait_for_events(&scene, 10);
	REQUIRE(scene.count == 1);
	CU_ASSERT(is(&scene.stalls[0], STALL_STARVED, 80, 0));
}

TEST(our_own_delay_is_no_stall)
{
	struct scene scene;

	begin(&scene);
	run(&scene, 1, FIRST, THREAD_IS_RUNNABLE, true);
	scene.look.time += SECOND;
	scene.look.round++;
	run(&scene, 1, FIRST, THREAD_IS_RUNNABLE, true);
	scene.look.is_our_stop = true;
	run(&scene, 200, FIRST, THREAD_IS_TRACED, false);
	stall_detector_finish(&scene.detector);
	CU_ASSERT_EQUAL(scene.count, 0);
	CU_ASSERT(scene.detector.longest_gap > SECOND);
}

TEST(a_late_look_leaves_a_part_of_a_stall_unseen)
{
	struct scene scene;

	begin(&scene);
	run(&scene, 100, FIRST, THREAD_IS_RUNNABLE, true);
	wait_for_events(&scene, 10);
	/* This one is 100 ms long too, and we miss its first 30. */
	scene.look.time += 30 * MILLISECOND;
	run(&scene, 70, FIRST, THREAD_IS_RUNNABLE, true);
	wait_for_events(&scene, 10);
	/* We miss the last 30 of this one. */
	run(&scene, 70, FIRST, THREAD_IS_RUNNABLE, true);
	scene.look.time += 30 * MILLISECOND;
	wait_for_events(&scene, 10);
	REQUIRE(scene.count == 3);
	CU_ASSERT_EQUAL(scene.stalls[0].span.unseen_ns, 0);
	for (size_t i = 1; i < scene.count; i++) {
		const struct span *span = &scene.stalls[i].span;

		CU_ASSERT(span->length < 80 * MILLISECOND);
		CU_ASSERT(span->length + span->unseen_ns >= 100 * MILLISECOND);
		CU_ASSERT(span->unseen_ns <= 31 * MILLISECOND);
	}
}

TEST(percentiles_are_within_a_step_of_the_truth)
{
	static struct lag lag;

	for (uint64_t us = 1; us <= 100000; us++)
		lag_add(&lag, us);
	CU_ASSERT(50000 - lag_percentile(&lag, 50) < 50000 / LAG_STEPS);
	CU_ASSERT(99000 - lag_percentile(&lag, 99) < 99000 / LAG_STEPS);
	CU_ASSERT_EQUAL(lag.max_us, 100000);
}
