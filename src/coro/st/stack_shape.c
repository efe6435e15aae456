#include "coro/stack_shape.h"

#include "base/bytes.h"
#include "coro/st/constants.h"
#include "perf/collector/system.h"

/* Every version agrees on these. Offsets are in words unless they say not. */
enum {
	THREAD_WORDS_AT_BYTE = 8, /* past the state and the flags */
	THREAD_START = 0,
	THREAD_ARG = 1,
	THREAD_STACK = 3,
	PRIVATE_DATA_LEAST = 8,
	PRIVATE_DATA_MOST = 24,
	PRIVATE_DATA_WORDS = 16,
	THREAD_SIZE_MAX = 1024,
	STATES = 8,
	FLAGS_END = 0x20,
	NEAR_SIZE = 4096, /* to a stack's top, for code or a record */

	RECORD_WORDS_AT = 3, /* and 8 bytes, for two sizes */
	RECORD_BOTTOM = 0,
	RECORD_TOP = 1,
	RECORD_SP = 2,
	STACK_SIZE_MAX = 1 << 28,
};

static uint64_t word(const struct plan_runtime *runtime, const uint8_t *bytes,
		     size_t index)
{
	return bytes_load(bytes + index * runtime->word_size,
			  runtime->word_size, BYTE_ORDER == BIG_ENDIAN);
}

uint64_t shape_stack_size(const struct plan_runtime *runtime, int pid,
			  const struct shape *shape)
{
	size_t size = runtime->word_size;
	uint8_t bytes[3 * sizeof(uint64_t)];

	if (!system_read(pid, shape->record + RECORD_WORDS_AT * size + 8, bytes,
			 3 * size) ||
	    word(runtime, bytes, RECORD_TOP) != shape->top ||
	    word(runtime, bytes, RECORD_SP) != coro_usual_base(shape->address))
		return 0;

	uint64_t extent = shape->top - word(runtime, bytes, RECORD_BOTTOM);

	return extent <= STACK_SIZE_MAX ? extent : 0;
}

static struct shape shape_at(const struct plan_runtime *runtime,
			     const struct sample *sample, size_t offset,
			     uint64_t private_data)
{
	const uint8_t *words = sample->stack + offset + THREAD_WORDS_AT_BYTE;

	return (struct shape){
		.address = sample->sp + offset,
		.start = word(runtime, words, THREAD_START),
		.arg = word(runtime, words, THREAD_ARG),
		.record = word(runtime, words, THREAD_STACK),
		.top = private_data +
		       (uint64_t)PRIVATE_DATA_WORDS * runtime->word_size,
	};
}

static void learn(struct plan_runtime *runtime, const struct sample *sample)
{
	size_t size = runtime->word_size;

	for (size_t at = PRIVATE_DATA_MOST * size;
	     at + size <= sample->stack_size; at += size) {
		uint64_t value = word(runtime, sample->stack + at, 0);

		if (value - (sample->sp + at) >= THREAD_SIZE_MAX)
			continue;
		for (size_t back = PRIVATE_DATA_LEAST * size;
		     back <= PRIVATE_DATA_MOST * size; back += size) {
			struct shape shape =
				shape_at(runtime, sample, at - back, value);

			if (shape_stack_size(runtime, sample->pid, &shape)) {
				runtime->private_data_at = back;
				runtime->thread_size = value - shape.address;
				return;
			}
		}
	}
}

/* A frame too may hold a pointer to just that far above itself. */
static bool is_plausible(const struct plan_runtime *runtime,
			 const uint8_t *bytes, const struct shape *shape)
{
	uint32_t state_and_flags[2];

	memcpy(state_and_flags, bytes, sizeof(state_and_flags));
	return state_and_flags[0] < STATES && state_and_flags[1] < FLAGS_END &&
	       shape->start && shape->record &&
	       shape->record % runtime->word_size == 0 &&
	       shape->record - shape->top + NEAR_SIZE > 2UL * NEAR_SIZE &&
	       shape->start - shape->top + NEAR_SIZE > 2UL * NEAR_SIZE;
}

bool shape_find(struct plan_runtime *runtime, const struct sample *sample,
		struct shape *out)
{
	size_t size = runtime->word_size;
	bool found = false;

	if (!runtime->thread_size)
		learn(runtime, sample);

	/* The layout is from the target's own debug information. */
	if (runtime->private_data_at <
	    THREAD_WORDS_AT_BYTE + THREAD_STACK * size)
		return false;
	for (size_t at = 0;
	     runtime->thread_size &&
	     at + runtime->private_data_at + size <= sample->stack_size;
	     at += size) {
		uint64_t value =
			word(runtime,
			     sample->stack + at + runtime->private_data_at, 0);

		if (value != sample->sp + at + runtime->thread_size)
			continue;

		struct shape shape = shape_at(runtime, sample, at, value);

		if (!is_plausible(runtime, sample->stack + at, &shape))
			continue;

		/* Only its record tells it from the leavings of old frames. */
		if (shape_stack_size(runtime, sample->pid, &shape) >=
		    shape.top - sample->sp) {
			*out = shape;
			return true;
		}

		/* The record of one that has ended since may be gone. */
		if (!found)
			*out = shape;
		found = true;
	}
	return found;
}
