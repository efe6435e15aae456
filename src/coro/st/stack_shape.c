/*
 * State Threads puts a coroutine's struct at the top of its stack, and its
 * private_data points just past that struct. This is part of the agent too.
 */
#include "coro/stack_shape.h"

#include "base/bytes.h"
#include "coro/st/constants.h"

#include <string.h>

enum {
	/* The range of private_data's offset over all builds, in words. */
	PRIVATE_DATA_AT_MIN = 8,
	PRIVATE_DATA_AT_MAX = 24,

	THREAD_SIZE_MAX = 1024,
	STACK_SIZE_MAX = 1 << 28,
	NEAR_SIZE = 4096, /* no code or stack record is so near a stack's top */
};

static uint64_t load_word(const struct shape_layout *layout,
			  const uint8_t *bytes)
{
	return bytes_load(bytes, layout->word_size, BYTE_ORDER == BIG_ENDIAN);
}

static uint64_t load_field(const struct shape_layout *layout,
			   const uint8_t *object, enum field field)
{
	return load_word(layout,
			 object + fixed_offset(field, layout->word_size));
}

/* The coroutine that would be at OFFSET in COPY, without its stack size. */
static struct shape shape_at(const struct shape_layout *layout,
			     const struct stack_copy *copy, size_t offset,
			     uint64_t private_data)
{
	return (struct shape){
		.address = copy->sp + offset,
		.start = load_field(layout, copy->bytes + offset, THREAD_START),
		.arg = load_field(layout, copy->bytes + offset, THREAD_ARG),
		.base = frames_base(copy->sp + offset),
		.top = private_data +
		       (uint64_t)PRIVATE_DATA_WORDS * layout->word_size,
	};
}

/* The size in SHAPE's stack record, or 0 if that describes another stack. */
static uint64_t read_stack_size(const struct shape_layout *layout,
				const struct stack_copy *copy,
				const struct shape *shape)
{
	uint64_t record =
		load_field(layout, copy->bytes + (shape->address - copy->sp),
			   THREAD_STACK);
	unsigned first = fixed_offset(STACK_BOTTOM, layout->word_size);
	unsigned end =
		fixed_offset(STACK_SP, layout->word_size) + layout->word_size;
	uint8_t bytes[8 * sizeof(uint64_t)];

	if (!copy->read(copy->pid, record + first, bytes + first,
			end - first) ||
	    load_field(layout, bytes, STACK_TOP) != shape->top ||
	    load_field(layout, bytes, STACK_SP) != shape->base)
		return 0;

	uint64_t size = shape->top - load_field(layout, bytes, STACK_BOTTOM);

	return size <= STACK_SIZE_MAX ? size : 0;
}

/* Try each word that points a little ahead of itself as a private_data. */
static void infer_layout(struct shape_layout *layout,
			 const struct stack_copy *copy)
{
	size_t word = layout->word_size;

	for (size_t at = PRIVATE_DATA_AT_MAX * word; at + word <= copy->size;
	     at += word) {
		uint64_t value = load_word(layout, copy->bytes + at);

		if (value - (copy->sp + at) >= THREAD_SIZE_MAX)
			continue;
		for (size_t back = PRIVATE_DATA_AT_MIN * word;
		     back <= PRIVATE_DATA_AT_MAX * word; back += word) {
			struct shape shape =
				shape_at(layout, copy, at - back, value);

			if (read_stack_size(layout, copy, &shape)) {
				layout->self_pointer_at = back;
				layout->size = value - shape.address;
				return;
			}
		}
	}
}

/* A frame may also hold a pointer to just that far above itself. */
static bool is_plausible(const struct shape_layout *layout,
			 const uint8_t *thread, const struct shape *shape)
{
	unsigned word = layout->word_size;
	uint64_t record = load_field(layout, thread, THREAD_STACK);
	uint32_t state;
	uint32_t flags;

	memcpy(&state, thread + fixed_offset(THREAD_STATE, word), 4);
	memcpy(&flags, thread + fixed_offset(THREAD_FLAGS, word), 4);
	return state < STATE_COUNT && flags <= CORO_FLAGS_ALL && shape->start &&
	       record && record % word == 0 &&
	       record - shape->top + NEAR_SIZE > 2UL * NEAR_SIZE &&
	       shape->start - shape->top + NEAR_SIZE > 2UL * NEAR_SIZE;
}

bool shape_find(struct shape_layout *layout, const struct stack_copy *copy,
		struct shape *out)
{
	size_t word = layout->word_size;
	bool found = false;

	if (!layout->size)
		infer_layout(layout, copy);

	/* The target's debug information may be false: stay inside the copy. */
	if (!layout->size ||
	    layout->self_pointer_at < fixed_offset(THREAD_STACK, word))
		return false;
	for (size_t at = 0; at + layout->self_pointer_at + word <= copy->size;
	     at += word) {
		uint64_t value = load_word(
			layout, copy->bytes + at + layout->self_pointer_at);

		if (value != copy->sp + at + layout->size)
			continue;

		struct shape shape = shape_at(layout, copy, at, value);

		if (!is_plausible(layout, copy->bytes + at, &shape))
			continue;

		/* Only its record tells it from what old frames have left. */
		shape.stack_size = read_stack_size(layout, copy, &shape);
		if (shape.stack_size >= shape.top - copy->sp) {
			*out = shape;
			return true;
		}

		/* If it has exited since the copy, its record may be gone. */
		if (!found)
			*out = shape;
		found = true;
	}
	return found;
}
