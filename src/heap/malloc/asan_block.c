/* The header of a block, as in the sanitizer's asan_allocator.cpp. */
#include "heap/malloc/asan_state.h"

enum {
	HEADER_SIZE = 16,
	REDZONE_MAX = 2048,

	STATE_RECYCLED = 0,
	STATE_ALLOCATED = 2,
	STATE_QUARANTINED = 3,

	OLD_SIZE_BITS = 29, /* the higher bits hold the alignment */

	/* Offsets in the record that fills the page before an mmapped block. */
	MAPPING_START = 0,
	MAPPING_SIZE = 8,
	MAPPING_OLD_REQUEST = 32,
};

/* If a block starts with this, its next word is the address of its header. */
static const uint64_t MAGIC = 0xcc6e96b9cc6e96b9;
static const uint64_t OLD_MAGIC = 0xcc6e96b9;

/* The chunk whose header is at AT, if it is valid and ends by END. */
static struct chunk read_header(const struct asan *asan, uint64_t at,
				uint64_t end)
{
	uint64_t start = at + HEADER_SIZE;
	uint64_t first;
	uint64_t second;

	if (start > end || !allocator_word(&asan->allocator, at, &first) ||
	    !allocator_word(&asan->allocator, at + 8, &second))
		return (struct chunk){ 0 };

	/* In an old header, two thread ids follow the state. */
	unsigned state = first & 0xff;
	unsigned alloc_type = first >> (asan->is_old ? 57 : 8) & 3;
	uint64_t size = asan->is_old
				? second % (1 << OLD_SIZE_BITS)
				: first >> 32 | (first >> 16 & 0xffff) << 32;

	if (!alloc_type || !size || size > end - start ||
	    (state != STATE_RECYCLED && state != STATE_ALLOCATED &&
	     state != STATE_QUARANTINED))
		return (struct chunk){ 0 };
	return (struct chunk){
		.state = state == STATE_ALLOCATED ? CHUNK_LIVE : CHUNK_FREED,
		.start = start,
		.size = size,
		.is_quarantined = state == STATE_QUARANTINED,
	};
}

struct chunk asan_read_block(const struct asan *asan, struct asan_block block)
{
	uint64_t end = block.start + block.size;
	uint64_t word;

	if (!allocator_word(&asan->allocator, block.start, &word))
		return (struct chunk){ 0 };
	if (word != (asan->is_old ? OLD_MAGIC : MAGIC))
		return read_header(asan, block.start, end);
	if (!allocator_word(&asan->allocator, block.start + 8, &word) ||
	    word <= block.start || word >= end)
		return (struct chunk){ 0 };
	return read_header(asan, word, end);
}

struct chunk asan_read_recycled(const struct asan *asan,
				struct asan_block block)
{
	for (uint64_t zone = 2UL * HEADER_SIZE; zone <= REDZONE_MAX;
	     zone *= 2) {
		struct chunk chunk =
			read_header(asan, block.start + zone - HEADER_SIZE,
				    block.start + block.size);

		if (chunk.state == CHUNK_FREED)
			return chunk;
	}
	return (struct chunk){ 0 };
}

struct chunk asan_find_mmapped(struct allocator *allocator, uint64_t page)
{
	const struct asan *asan = (struct asan *)allocator;
	uint64_t record = page - allocator->target->page_size;
	struct chunk chunk = asan_read_block(
		asan, (struct asan_block){ true, page, UINT64_MAX - page });
	uint64_t start;
	uint64_t size;

	if (!chunk.state ||
	    !allocator_word(allocator, record + MAPPING_START, &start) ||
	    !allocator_word(allocator, record + MAPPING_SIZE, &size) ||
	    (asan->is_old &&
	     !allocator_word(allocator, record + MAPPING_OLD_REQUEST,
			     &chunk.size)))
		return (struct chunk){ 0 };

	/* The mapping starts at the record, or lower for an aligned request. */
	bool fits = start && start <= record &&
		    (start | size) % TARGET_BLOCK_SIZE == 0 &&
		    chunk.start - start < size &&
		    chunk.size <= size - (chunk.start - start);

	return fits ? chunk : (struct chunk){ 0 };
}
