#include "heap/malloc/allocator.h"

#include "base/interrupt.h"
#include "heap/malloc/asan.h"
#include "heap/malloc/glibc.h"

enum {
	PAGE = TARGET_BLOCK_SIZE,
	PAGES_MAX = 1 << 20,
	NEAR_PAGES = 32, /* reading these costs less than a list of all */
};

bool allocator_new(struct allocator **out, struct target *target,
		   const struct target_window *window, struct error *err)
{
	*out = NULL;
	if (!(target_is_sanitized(target) ? asan_new : glibc_new)(out, target,
								  window, err))
		return false;
	return interrupt_check(err);
}

void allocator_free(struct allocator *allocator)
{
	if (!allocator)
		return;
	array_fini(&allocator->written);
	allocator->free(allocator);
}

static bool add_written(void *context, uint64_t start, uint64_t end,
			struct error *err)
{
	struct allocator *allocator = context;

	return array_add(&allocator->written,
			 (struct word_filter_range){ start, end - start }) ||
	       error_no_memory(err);
}

static void list_written(struct allocator *allocator)
{
	struct memory *memory = allocator->target->memory;
	struct error err;

	if (allocator->written_sought || !memory->each_written)
		return;
	allocator->written_sought = true;
	if (!memory->each_written(memory, add_written, allocator, &err))
		warnings_add_damage(allocator->target->warnings,
				    "large blocks may be misjudged: %s",
				    err.text);
}

/*
 * The next page below PAGE that may have a header, or 0. Reading pages that
 * were never written would cost the process page tables.
 */
static uint64_t page_below(const struct allocator *allocator, uint64_t page)
{
	if (!allocator->written_sought)
		return page - PAGE;

	const struct word_filter_range *range =
		array_floor(&allocator->written, page - 1);

	if (!range)
		return 0;

	uint64_t last = range->low + range->size - 1;

	/* One page below a range tells whether the mapping goes on. */
	if (last >= page - 1 ||
	    (range < array_last(&allocator->written) && range[1].low == page))
		return page - PAGE;
	return last - last % PAGE;
}

/* Look back from PAGE to a header, a gap or what is known; return how far. */
static uint64_t find_header(struct allocator *allocator, uint64_t page,
			    struct chunk *out)
{
	const struct target_window *window = allocator->window;
	bool resumes = page >= allocator->searched_start;
	uint64_t known = allocator->searched_end;

	/* What a scan has skipped was never written, so it has no header. */
	if (allocator->target->memory->each_written &&
	    page - window->address < window->size && window->address > known)
		known = window->address;

	for (uint64_t word, left = PAGES_MAX;
	     page && left && !interrupt_pending;
	     page = page_below(allocator, page), left--) {
		if (resumes && page < known) {
			*out = allocator->last_mapped;
			return allocator->searched_start;
		}
		if (!allocator_word(allocator, page, &word))
			break;
		*out = allocator->mapped(allocator, page);
		if (out->state != CHUNK_NONE)
			break;
		if (left == PAGES_MAX - NEAR_PAGES)
			list_written(allocator);
	}
	return page;
}

/* Nothing lists the chunks that have their own mappings. */
static struct chunk find_mapped(struct allocator *allocator, uint64_t address)
{
	uint64_t page = address - address % PAGE;
	struct chunk chunk = { 0 };

	if (chunk_holds(&allocator->last_mapped, address))
		return allocator->last_mapped;

	uint64_t start = find_header(allocator, page, &chunk);

	if (start != allocator->searched_start ||
	    page >= allocator->searched_end)
		allocator->searched_end = page + PAGE;
	allocator->searched_start = start;
	allocator->last_mapped = chunk;
	return chunk_holds(&chunk, address) ? chunk : (struct chunk){ 0 };
}

struct chunk allocator_chunk_at(struct allocator *allocator, uint64_t address)
{
	if (!allocator)
		return (struct chunk){ 0 };

	struct chunk chunk = allocator->find(allocator, address);

	return chunk.state != CHUNK_NONE ? chunk
					 : find_mapped(allocator, address);
}

void allocator_follow(struct allocator *allocator)
{
	if (allocator)
		allocator_chunk_at(allocator, allocator->window->address +
						      allocator->window->size -
						      1);
}
