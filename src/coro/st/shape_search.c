#include "coro/st/shape_search.h"

#include "coro/st/circular_list.h"
#include "coro/st/infer_layout.h"
#include "coro/st/structs.h"
#include "inferior/scan/scan.h"

/* No known jmp_buf makes a coroutine's tail longer. */
enum { TAIL_MAX = 1024 };

struct search {
	struct scan scan;
	struct runtime *runtime;
	struct layout variants[INFER_VARIANTS];
	size_t variant_count;
};

/* Checks that hold in every layout. Many words point just past themselves. */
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

/* HIT may be the member private_data of a coroutine. */
static bool consider(struct scan *scan, struct scan_hit hit, struct error *err)
{
	struct search *search = (struct search *)scan;
	struct runtime *runtime = search->runtime;

	for (size_t i = 0; i < search->variant_count; i++) {
		const struct layout *layout = &search->variants[i];
		uint64_t address =
			hit.address - layout->at[THREAD_PRIVATE_DATA];

		if (search->variant_count > 1 &&
		    !is_plausible(runtime->target, layout, address, hit.value))
			continue;
		if (runtime->shapes.count == LIST_LENGTH_MAX)
			return error_set(err,
					 "more than %d places look like "
					 "coroutines, which is past the limit",
					 LIST_LENGTH_MAX);
		if (!array_add(&runtime->shapes, address))
			return error_no_memory(err);
	}
	return true;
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
	struct search search = { .scan = { .target = runtime->target,
					   .visit = consider,
					   .companion = runtime->shared_scan },
				 .runtime = runtime,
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
	}
	search.scan.filter.ahead = (struct word_filter_range){
		search.variants[0].thread_size -
			search.variants[0].at[THREAD_PRIVATE_DATA],
		known ? 1 : TAIL_MAX + 1,
	};
	runtime->shared_scan = NULL;
	if (!scan_memory(&search.scan, err))
		return false;
	runtime->damaged |= runtime->target->memory_lost;
	sort_unique(runtime);
	if (known)
		return true;

	array_each (shape, &runtime->shapes)
		if (infer_from_coroutine(runtime->target, *shape, layout))
			break;

	/* Drop the shapes that do not fit the layout that was inferred. */
	array_keep_if(shape, &runtime->shapes,
		      layout->thread_size && coro_has_shape(runtime, *shape));
	return true;
}
