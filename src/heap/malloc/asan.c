#include "heap/malloc/asan.h"

#include "heap/malloc/asan_state.h"

enum {
	QUARANTINE_LIST_SIZE = 8192,
	LIST_ENTRIES_MAX = 1021,
};

static const struct chunk overhead = { .state = CHUNK_OVERHEAD };

/*
 * Whether BLOCK, whose first word is LINK, is one of the allocator's own lists.
 * Those have no header. They hold a link to the next list, then a size if they
 * belong to the quarantine, and then a count.
 */
static bool is_list(const struct asan *asan, struct asan_block block,
		    uint64_t link)
{
	uint64_t count;

	if (asan_block_at(asan, link).start != link)
		return false;
	return (block.size == QUARANTINE_LIST_SIZE &&
		allocator_word(&asan->allocator, block.start + 16, &count) &&
		count <= LIST_ENTRIES_MAX) ||
	       (asan->region_map &&
		allocator_word(&asan->allocator, block.start + 8, &count) &&
		count <= LIST_ENTRIES_MAX);
}

static struct chunk read_small(const struct asan *asan, struct asan_block block)
{
	struct chunk chunk = asan_read_block(asan, block);
	uint64_t first;

	if (chunk.state ||
	    !allocator_word(&asan->allocator, block.start, &first))
		return chunk;
	if (first)
		return is_list(asan, block, first) ? overhead : chunk;
	chunk = asan_read_recycled(asan, block);
	return chunk.state ? chunk : overhead;
}

static struct chunk find(struct allocator *allocator, uint64_t address)
{
	const struct asan *asan = (struct asan *)allocator;
	struct asan_block block = asan_block_at(asan, address);

	if (!block.size)
		return block.in_heap ? overhead : (struct chunk){ 0 };

	struct chunk chunk = read_small(asan, block);

	if (!chunk.state) {
		warnings_add(allocator->target->warnings,
			     "the heap is damaged: the block at %#" PRIx64
			     " has no valid header, so it may be live or freed",
			     block.start);
		return (struct chunk){ .state = CHUNK_UNKNOWN };
	}
	return chunk_holds(&chunk, address) ? chunk : overhead;
}

static uint64_t step(struct allocator *allocator, uint64_t address,
		     struct chunk *out)
{
	const struct asan *asan = (struct asan *)allocator;
	struct asan_block block = asan_block_at(asan, address);

	if (!block.size)
		return 0;
	*out = read_small(asan, block);
	if (!out->state)
		out->state = CHUNK_UNKNOWN;
	return block.start + block.size;
}

static void asan_free(struct allocator *allocator)
{
	free(allocator);
}

struct allocator *asan_new(struct target *target,
			   const struct target_window *window)
{
	if (target->arch->word_size != 8 || target->big_endian)
		return NULL;

	struct asan *asan = calloc(1, sizeof(*asan));

	if (!no_memory_unless(asan))
		return NULL;
	asan->allocator = (struct allocator){
		.name = "AddressSanitizer",
		.target = target,
		.window = window,
		.overwritten_by_free = 8,
		.find = find,
		.find_mmapped = asan_find_mmapped,
		.step = step,
		.free = asan_free,
	};
	if (asan_find_regions(asan))
		return &asan->allocator;
	free(asan);
	return NULL;
}
