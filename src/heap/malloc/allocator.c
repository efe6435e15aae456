#include "heap/malloc/allocator.h"

#include "base/interrupt.h"
#include "heap/malloc/asan.h"
#include "heap/malloc/glibc.h"

enum {
	PAGE = TARGET_BLOCK_SIZE,
	PAGES_MAX = 1 << 20,
	NEAR_PAGES = 32, /* after this many, list the written memory */
};

/* Keep glibc last: its arena exists even where another malloc replaces it. */
struct allocator *allocator_new(struct target *target,
				const struct target_window *window)
{
	if (target_is_sanitized(target))
		return asan_new(target, window);
	return glibc_new(target, window);
}

bool allocator_is_replaced(const struct target *target)
{
	struct symbol symbol;

	array_each (module, &target->modules)
		if (!target_is_sanitized(target) &&
		    module != glibc_module(target) &&
		    !string_starts(path_name(module->path), "ld-") &&
		    module_symbol_named(module, "malloc", &symbol))
			return true;
	return false;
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

	if (allocator->written_listed || !memory->each_written)
		return;
	allocator->written_listed = true;
	if (!memory->each_written(memory, add_written, allocator, &err))
		warnings_add_damage(allocator->target->warnings,
				    "large blocks may be misjudged: %s",
				    err.text);
}

/*
 * The next page below PAGE that may hold a header, or 0. Skip the pages that
 * were never written: reading them makes the process allocate page tables.
 */
static uint64_t page_below(const struct allocator *allocator, uint64_t page)
{
	if (!allocator->written_listed)
		return page - PAGE;

	const struct word_filter_range *range =
		array_floor(&allocator->written, page - 1);

	if (!range)
		return 0;

	uint64_t last = range->low + range->size - 1;

	/* Try the page just below a range, to see if the mapping ends. */
	if (last >= page - 1 ||
	    (range < array_last(&allocator->written) && range[1].low == page))
		return page - PAGE;
	return last - last % PAGE;
}

/*
 * Search down from PAGE for the header of an mmapped chunk. Stop there, at
 * unreadable memory or at pages already searched, and return that page.
 */
static uint64_t find_header(struct allocator *allocator, uint64_t page,
			    struct chunk *out)
{
	const struct target_window *window = allocator->window;
	bool resumes = page >= allocator->searched_start;
	uint64_t known = allocator->searched_end;

	/* The scan has seen every written page below its window. */
	if (allocator->target->memory->each_written &&
	    page - window->address < window->size && window->address > known)
		known = window->address;

	for (uint64_t word, left = PAGES_MAX;
	     page && left && !interrupt_pending;
	     page = page_below(allocator, page), left--) {
		if (resumes && page < known) {
			*out = allocator->last_mmapped;
			return allocator->searched_start;
		}
		if (!allocator_word(allocator, page, &word))
			break;
		*out = allocator->find_mmapped(allocator, page);
		if (out->state != CHUNK_NONE)
			break;
		if (left == PAGES_MAX - NEAR_PAGES)
			list_written(allocator);
	}
	return page;
}

/* No list has the mmapped chunks, so search the pages below ADDRESS. */
static struct chunk search_mmapped(struct allocator *allocator,
				   uint64_t address)
{
	uint64_t page = address - address % PAGE;
	struct chunk chunk = { 0 };

	if (chunk_holds(&allocator->last_mmapped, address))
		return allocator->last_mmapped;

	uint64_t start = find_header(allocator, page, &chunk);

	if (start != allocator->searched_start ||
	    page >= allocator->searched_end)
		allocator->searched_end = page + PAGE;
	allocator->searched_start = start;
	allocator->last_mmapped = chunk;
	return chunk_holds(&chunk, address) ? chunk : (struct chunk){ 0 };
}

struct chunk allocator_chunk_at(struct allocator *allocator, uint64_t address)
{
	if (!allocator)
		return (struct chunk){ 0 };

	struct chunk chunk = allocator->find(allocator, address);

	if (chunk.state != CHUNK_NONE || !allocator->find_mmapped)
		return chunk;
	return search_mmapped(allocator, address);
}

void allocator_walk_window(struct allocator *allocator)
{
	if (allocator)
		allocator_chunk_at(allocator, allocator->window->address +
						      allocator->window->size -
						      1);
}

void allocator_warn_unknown(const struct allocator *allocator,
			    const struct chunk *chunk,
			    struct warnings *warnings)
{
	if (chunk->state == CHUNK_UNKNOWN && chunk->maybe_cached)
		warnings_add(warnings,
			     "some thread's cache of freed blocks was not "
			     "found, so small blocks may be live or freed");
	else if (chunk->state == CHUNK_NONE && allocator)
		warnings_add(warnings,
			     "some addresses are outside the heaps of %s, "
			     "perhaps in another allocator's heap, so they may "
			     "be live or freed",
			     allocator->name);
	else if (chunk->state == CHUNK_NONE)
		warnings_add(
			warnings,
			"the allocator is damaged, or is not a known version "
			"of glibc's or of 64-bit AddressSanitizer's, so heap "
			"blocks may be live or freed");
}
