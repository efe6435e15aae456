#include "coro/search.h"

#include "coro/coro.h"
#include "coro/infer.h"
#include "coro/ring.h"
#include "target/scan.h"

/* No known jmp_buf makes a coroutine's tail longer. */
enum {
	TAIL_MAX = 1024
};

struct search {
	struct runtime *runtime;
	struct layout variants[INFER_VARIANTS];
	size_t variant_count;
	uint64_t least,
		spread; /* of the distance from private_data to its target */
};

/* What holds in every layout. A pointer a little ahead of itself is common. */
static bool is_plausible(struct target *target, const struct layout *layout,
			 uint64_t address, uint64_t end)
{
	const uint16_t *at = layout->at;
	uint64_t flags;
	uint64_t record;
	uint64_t top;

	if (!target_read_uint(target, address + at[THREAD_FLAGS], 4, &flags) ||
	    flags > CORO_FLAGS_ALL ||
	    !target_read_word(target, address + at[THREAD_STACK], &record))
		return false;
	if (!record)
		return flags & CORO_FLAG_PRIMORDIAL;
	return target_read_word(target, record + at[STACK_TOP], &top) &&
	       top - end <= LAYOUT_STRUCT_MAX;
}

static bool consider(struct search *search, uint64_t member, uint64_t end,
		     struct error *err)
{
	struct runtime *runtime = search->runtime;

	for (size_t i = 0; i < search->variant_count; i++) {
		const struct layout *layout = &search->variants[i];
		uint64_t address = member - layout->at[THREAD_PRIVATE_DATA];

		if (search->spread &&
		    !is_plausible(runtime->target, layout, address, end))
			continue;
		if (runtime->shapes.count == RING_MAX)
			return error_set(err,
					 "more than %d places look like "
					 "coroutines, which is past the limit",
					 RING_MAX);
		if (!array_add(&runtime->shapes, address))
			return error_no_memory(err);
	}
	return true;
}

static inline __attribute__((always_inline)) bool
search_words(struct search *search, uint64_t address, const uint8_t *bytes,
	     size_t size, unsigned word, bool big_endian, struct error *err)
{
	uint64_t expected = address + search->least;
	uint64_t spread = search->spread;

#pragma GCC unroll 8
	for (size_t at = 0; at < size; at += word) {
		uint64_t value = bytes_load(bytes + at, word, big_endian);

		if (__builtin_expect(value - at - expected <= spread, 0) &&
		    !consider(search, address + at, value, err))
			return false;
	}
	return true;
}

static bool visit(void *context, uint64_t address, const uint8_t *bytes,
		  size_t size, struct error *err)
{
	struct search *search = context;
	const struct target *target = search->runtime->target;
	unsigned word = target->arch->word_size;

	/*
	 * A copy of the loop for the usual case, with nothing left to decide.
	 */
	if (word == 8 && !target->big_endian)
		return search_words(search, address, bytes, size, 8, false,
				    err);
	return search_words(search, address, bytes, size, word,
			    target->big_endian, err);
}

/* Drop the shapes of other layouts. */
static void sift(struct runtime *runtime)
{
	size_t kept = 0;

	array_each (shape, &runtime->shapes)
		if (runtime->layout.thread_size &&
		    coro_has_shape(runtime, *shape))
			runtime->shapes.items[kept++] = *shape;
	runtime->shapes.count = kept;
}

static void sort_unique(struct runtime *runtime)
{
	uint64_t *shapes = runtime->shapes.items;
	size_t kept = 0;

	array_sort(&runtime->shapes, array_by_address);
	for (size_t i = 0; i < runtime->shapes.count; i++)
		if (!kept || shapes[i] != shapes[kept - 1])
			shapes[kept++] = shapes[i];
	runtime->shapes.count = kept;
}

bool search_shapes(struct runtime *runtime, struct error *err)
{
	struct layout *layout = &runtime->layout;
	struct search search = { .runtime = runtime,
				 .variants = { *layout },
				 .variant_count = 1 };
	bool known = layout->thread_size;

	if (runtime->searched)
		return true;
	runtime->searched = true;
	if (!known) {
		for (unsigned i = 0; i < INFER_VARIANTS; i++)
			infer_variant(runtime->target->arch, i,
				      &search.variants[i]);
		search.variant_count = INFER_VARIANTS;
		search.spread = TAIL_MAX;
	}
	search.least = search.variants[0].thread_size -
		       search.variants[0].at[THREAD_PRIVATE_DATA];
	if (!scan_memory(runtime->target, visit, &search, err))
		return false;
	sort_unique(runtime);
	if (known)
		return true;

	array_each (shape, &runtime->shapes)
		if (infer_from_coroutine(runtime->target, *shape, layout))
			break;
	sift(runtime);
	return true;
}
