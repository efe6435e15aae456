#include "unit.h"

#include "base/interrupt.h"
#include "coro/st/infer_layout.h"
#include "fake_runtime.h"

enum {
	WITH_LIST = 0,
	MUTEX = FAKE_MEMORY + 0x800,
};

static void check_found_by_shape(const struct arch *arch, bool big_endian,
				 unsigned variant)
{
	AUTO_RUNTIME struct fake_runtime runtime;
	const struct snapshot *snapshot = &runtime.snapshot;

	fake_runtime_init(&runtime, arch, big_endian, variant);

	uint64_t parked = fake_spawn(&runtime, CORO_SUSPENDED);

	fake_exit(&runtime, fake_spawn(&runtime, CORO_SUSPENDED));

	uint64_t fresh = fake_spawn(&runtime, CORO_RUNNABLE);

	REQUIRE(fake_snapshot(&runtime, 0) && snapshot->coros.count == 3);
	CU_ASSERT(snapshot->coros.items[0].kind == CORO_IDLE &&
		  snapshot->coros.items[0].on_cpu);
	CU_ASSERT_EQUAL(snapshot->coros.items[1].address, parked);
	CU_ASSERT_EQUAL(snapshot->coros.items[2].address, fresh);
	CU_ASSERT_EQUAL(snapshot->coros.items[2].state, CORO_RUNNABLE);
	CU_ASSERT_EQUAL(snapshot->runtime.layout.has_list,
			runtime.layout.has_list);
	CU_ASSERT_EQUAL(snapshot->runtime.layout.at[THREAD_CONTEXT],
			runtime.layout.at[THREAD_CONTEXT]);
	CU_ASSERT_FALSE(runtime.fake.warnings.incomplete);
}

TEST(every_variant_of_every_abi_is_told_from_the_others)
{
	for (const struct arch *const *arch = arch_tables; *arch; arch++)
		for (unsigned variant = 0; variant < INFER_VARIANTS;
		     variant++) {
			check_found_by_shape(*arch, false, variant);
			check_found_by_shape(*arch, true, variant);
		}
}

TEST(a_looping_list_loses_no_coroutine)
{
	AUTO_RUNTIME struct fake_runtime runtime;

	fake_runtime_init(&runtime, &arch_x86_64, false, WITH_LIST);
	for (int i = 0; i < 5; i++)
		fake_spawn(&runtime, CORO_SUSPENDED);

	uint64_t tlink = runtime.layout.at[THREAD_TLINK];

	fake_put(&runtime.fake, runtime.coros[3] + tlink,
		 runtime.coros[1] + tlink);
	REQUIRE(fake_snapshot(&runtime, 0));
	CU_ASSERT_EQUAL(runtime.snapshot.coros.count, 6);
	CU_ASSERT(runtime.fake.warnings.incomplete);
	CU_ASSERT(fake_warned(&runtime.fake, "list of coroutines is broken"));
}

/* Coroutine 1 holds MUTEX, and the rest wait for it. */
static void queue_up(struct fake_runtime *runtime)
{
	fake_runtime_init(runtime, &arch_x86_64, false, WITH_LIST);
	fake_put(&runtime->fake, MUTEX, fake_spawn(runtime, CORO_SUSPENDED));
	for (int i = 0; i < 4; i++)
		fake_append(&runtime->fake, MUTEX + 8,
			    fake_spawn(runtime, CORO_LOCK_WAIT) +
				    runtime->layout.at[THREAD_WAIT_LINKS]);
}

TEST(every_waiter_knows_the_mutex_and_its_owner)
{
	AUTO_RUNTIME struct fake_runtime runtime;

	queue_up(&runtime);
	REQUIRE(fake_snapshot(&runtime, SNAPSHOT_WAITS));
	REQUIRE(runtime.snapshot.coros.count == 6);
	for (size_t i = 2; i < 6; i++) {
		CU_ASSERT_EQUAL(runtime.snapshot.coros.items[i].wait_object,
				MUTEX);
		CU_ASSERT_EQUAL(runtime.snapshot.coros.items[i].wait_owner,
				runtime.coros[1]);
	}
}

TEST(a_wait_queue_without_a_head_names_no_mutex)
{
	AUTO_RUNTIME struct fake_runtime runtime;

	queue_up(&runtime);

	uint64_t links = runtime.layout.at[THREAD_WAIT_LINKS];

	fake_put(&runtime.fake, runtime.coros[5] + links,
		 runtime.coros[3] + links);
	REQUIRE(fake_snapshot(&runtime, SNAPSHOT_WAITS));
	array_each (coro, &runtime.snapshot.coros)
		CU_ASSERT_EQUAL(coro->wait_object, 0);
	CU_ASSERT(fake_warned(&runtime.fake, "wait queue"));
}

TEST(an_address_on_a_stack_names_its_coroutine)
{
	AUTO_RUNTIME struct fake_runtime runtime;

	queue_up(&runtime);
	REQUIRE(fake_snapshot(&runtime, 0));

	const struct coro *third = &runtime.snapshot.coros.items[2];

	CU_ASSERT_PTR_EQUAL(
		snapshot_coro_at(&runtime.snapshot, runtime.coros[2] - 9000),
		third);
	CU_ASSERT_PTR_EQUAL(
		snapshot_coro_at(&runtime.snapshot, runtime.coros[2] + 400),
		third);
	CU_ASSERT_PTR_NULL(snapshot_coro_at(&runtime.snapshot, MUTEX));
}

TEST(a_page_at_the_end_of_a_stack_belongs_to_that_stack)
{
	AUTO_RUNTIME struct fake_runtime runtime;
	struct snapshot *snapshot = &runtime.snapshot;

	queue_up(&runtime);
	REQUIRE(fake_snapshot(&runtime, 0));

	const struct coro_extent *third =
		snapshot_extent_at(snapshot, runtime.coros[2]);

	REQUIRE(third && third->coro->address == runtime.coros[2]);

	uint64_t low = third->stack.bounds.low;
	uint64_t high = third->stack.bounds.high;

	CU_ASSERT_PTR_EQUAL(snapshot_stack_owner(snapshot, low, 4096), third);
	CU_ASSERT_PTR_EQUAL(snapshot_stack_owner(snapshot, high - 4096, 4096),
			    third);
	CU_ASSERT_PTR_EQUAL(snapshot_stack_owner(snapshot, low - 1, 1),
			    third - 1);
	CU_ASSERT_PTR_NULL(snapshot_stack_owner(snapshot, MUTEX, 1));
}

TEST(two_snapshots_of_one_cache_share_their_stacks)
{
	AUTO_RUNTIME struct fake_runtime runtime;
	struct snapshot later;
	struct error err;

	queue_up(&runtime);
	REQUIRE(fake_snapshot(&runtime, SNAPSHOT_STACKS));

	const struct stack *before = runtime.snapshot.coros.items[0].stack;

	snapshot_fini(&runtime.snapshot);
	CU_ASSERT(
		snapshot_init(&later, &runtime.cache, SNAPSHOT_STACKS, &err) &&
		before->depth && later.coros.items[0].stack == before);
	snapshot_fini(&later);
}

TEST(an_interrupt_stops_the_search)
{
	AUTO_RUNTIME struct fake_runtime runtime;
	struct interrupt_guard guard;
	struct error err;

	queue_up(&runtime);
	interrupt_catch(&guard);
	raise(SIGINT);
	CU_ASSERT(!snapshot_init(&runtime.snapshot, &runtime.cache, 0, &err) &&
		  err.kind == ERROR_INTERRUPTED);
	interrupt_release(&guard);
	interrupt_pending = false;
}
