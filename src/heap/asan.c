#include "heap/asan.h"

#include <inttypes.h>

enum {
	HEADER_SIZE = 16,
	REDZONE_MAX = 2048,

	STATE_RECYCLED = 0,
	STATE_ALLOCATED = 2,
	STATE_QUARANTINED = 3,

	/* Small blocks lie in one space, with a region for each size. */
	SPACE_BITS = 42,
	REGION_BITS = 36,
	LINEAR_CLASSES = 16,
	LAST_CLASS = 52,

	BATCH_SIZE = 8192,
	BATCH_ENTRIES = 1021,
};

/* It starts a block whose header is further on, and is followed by where. */
static const uint64_t MAGIC = 0xcc6e96b9cc6e96b9;

static bool is_in_space(uint64_t address)
{
	return address >> SPACE_BITS ==
		       UINT64_C(0x600000000000) >> SPACE_BITS ||
	       address >> SPACE_BITS == UINT64_C(0x500000000000) >> SPACE_BITS;
}

/* Sizes go up by 16 bytes to 256, and then by quarters of a power of two. */
static uint64_t block_size(unsigned class)
{
	if (class <= LINEAR_CLASSES)
		return UINT64_C(16) * class;
	class -= LINEAR_CLASSES;
	return (UINT64_C(64) << class / 4) * (4 + class % 4);
}

/* The chunk with its header at AT, if that is sound and it ends by END. */
static struct chunk read_header(const struct allocator *allocator, uint64_t at,
				uint64_t end)
{
	uint64_t start = at + HEADER_SIZE;
	uint64_t first;
	uint64_t second;

	if (start > end || !allocator_word(allocator, at, &first) ||
	    !allocator_word(allocator, at + 8, &second))
		return (struct chunk){ 0 };

	unsigned state = first & 0xff;
	unsigned made_by = first >> 8 & 3;
	uint64_t size = first >> 32 | (first >> 16 & 0xffff) << 32;

	/* Before GCC 11 and LLVM 12, two thread ids came first. */
	if (!made_by || size > end - start) {
		made_by = first >> 57 & 3;
		size = (uint32_t)second;
	}
	if (!made_by || !size || size > end - start ||
	    (state != STATE_RECYCLED && state != STATE_ALLOCATED &&
	     state != STATE_QUARANTINED))
		return (struct chunk){ 0 };
	return (struct chunk){
		.state = state == STATE_ALLOCATED ? CHUNK_LIVE : CHUNK_FREED,
		.start = start,
		.size = size,
	};
}

static struct chunk read_marked(const struct allocator *allocator,
				uint64_t block, uint64_t end)
{
	uint64_t word;

	if (!allocator_word(allocator, block, &word) || word != MAGIC ||
	    !allocator_word(allocator, block + 8, &word) || word <= block ||
	    word >= end)
		return (struct chunk){ 0 };
	return read_header(allocator, word, end);
}

/* The quarantine's lists have no header, but a link, a size and a count. */
static bool is_batch(const struct allocator *allocator, uint64_t block,
		     uint64_t end)
{
	uint64_t next;
	uint64_t size;
	uint64_t count;

	return end - block == BATCH_SIZE &&
	       allocator_word(allocator, block, &next) &&
	       allocator_word(allocator, block + 8, &size) &&
	       allocator_word(allocator, block + 16, &count) &&
	       next >> REGION_BITS == block >> REGION_BITS &&
	       next % BATCH_SIZE == 0 && size >= BATCH_SIZE &&
	       count <= BATCH_ENTRIES;
}

static struct chunk read_block(const struct allocator *allocator,
			       uint64_t block, uint64_t end)
{
	struct chunk chunk = read_marked(allocator, block, end);
	uint64_t first = 1;

	if (!chunk.state && is_batch(allocator, block, end))
		return (struct chunk){ .state = CHUNK_OVERHEAD };
	if (!chunk.state)
		chunk = read_header(allocator, block, end);
	allocator_word(allocator, block, &first);
	if (chunk.state || first)
		return chunk;

	/* It was never used, or recycling has wiped the mark. */
	for (uint64_t zone = 2UL * HEADER_SIZE; zone <= REDZONE_MAX;
	     zone *= 2) {
		chunk = read_header(allocator, block + zone - HEADER_SIZE, end);
		if (chunk.state == CHUNK_FREED)
			return chunk;
	}
	return (struct chunk){ .state = CHUNK_OVERHEAD };
}

static struct chunk find(struct allocator *allocator, uint64_t address)
{
	uint64_t offset = address % (UINT64_C(1) << REGION_BITS);
	unsigned class =
		(address >> REGION_BITS) % (1 << (SPACE_BITS - REGION_BITS));

	if (!is_in_space(address))
		return (struct chunk){ 0 };

	/* The last eighth or quarter of a region lists its free blocks. */
	if (!class || class > LAST_CLASS || offset >> (REGION_BITS - 2) == 3)
		return (struct chunk){ .state = CHUNK_OVERHEAD };

	uint64_t size = block_size(class);
	uint64_t block = address - offset % size;
	struct chunk chunk = read_block(allocator, block, block + size);

	if (!chunk.state) {
		caveats_warn(allocator->target->caveats,
			     "the heap is damaged: the block at %#" PRIx64
			     " has no sound header, so it may be live or freed",
			     block);
		return (struct chunk){ .state = CHUNK_UNKNOWN };
	}
	return chunk_holds(&chunk, address)
		       ? chunk
		       : (struct chunk){ .state = CHUNK_OVERHEAD };
}

/* The page before it has the start and the size of the mapping. */
static struct chunk mapped(struct allocator *allocator, uint64_t page)
{
	uint64_t word;
	uint64_t start;
	uint64_t size;

	if (!allocator_word(allocator, page, &word) || word != MAGIC ||
	    !allocator_word(allocator, page - TARGET_BLOCK_SIZE, &start) ||
	    !allocator_word(allocator, page - TARGET_BLOCK_SIZE + 8, &size) ||
	    start >= page)
		return (struct chunk){ 0 };
	return read_marked(allocator, page, start + size);
}

static void asan_free(struct allocator *allocator)
{
	free(allocator);
}

bool asan_new(struct allocator **out, struct target *target,
	      const struct stretch *window, struct error *err)
{
	if (target->arch->word_size != 8 || target->big_endian)
		return true;
	*out = malloc(sizeof(**out));
	if (!*out)
		return error_no_memory(err);
	**out = (struct allocator){
		.name = "AddressSanitizer",
		.target = target,
		.window = window,
		.wiped = 8,
		.find = find,
		.mapped = mapped,
		.free = asan_free,
	};
	return true;
}
