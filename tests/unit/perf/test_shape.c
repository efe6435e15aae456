#include "unit.h"

#include "coro/st/constants.h"
#include "perf/collector/sample.h"

enum {
	STACK_WORDS = 512,
	THREAD_WORDS = 40,
	PRIVATE_DATA = 15,
	KEYS = 16,
};

static void put_thread(uintptr_t *at, const void *record)
{
	uintptr_t *words = (uintptr_t *)((char *)at + 8);

	words[0] = 0x401000;
	words[3] = (uintptr_t)record;
	at[PRIVATE_DATA] = (uintptr_t)(at + THREAD_WORDS);
}

TEST(the_leavings_of_a_frame_do_not_pass_for_its_coroutine)
{
	static struct {
		uintptr_t links_and_start[3];
		uint32_t sizes[2];
		uintptr_t bottom, top, sp;
	} record, junk;
	uintptr_t stack[STACK_WORDS] = { 0 };
	uintptr_t *real = stack + STACK_WORDS - KEYS - THREAD_WORDS;
	struct shape_layout layout = {
		.word_size = sizeof(*stack),
		.size = THREAD_WORDS * sizeof(*stack),
		.self_pointer_at = PRIVATE_DATA * sizeof(*stack),
	};
	const struct sample sample = { .pid = getpid(),
				       .sp = (uintptr_t)stack,
				       .stack = (const uint8_t *)stack,
				       .stack_size = sizeof(stack) };
	struct shape shape;

	put_thread(stack + 100, &junk);
	put_thread(real, &record);
	record.bottom = (uintptr_t)stack;
	record.top = (uintptr_t)(stack + STACK_WORDS);
	record.sp = frames_base((uintptr_t)real);
	REQUIRE(sample_find_shape(&sample, &layout, &shape));
	CU_ASSERT_EQUAL(shape.address, (uintptr_t)real);
	CU_ASSERT_EQUAL(shape.stack_size, sizeof(stack));
}
