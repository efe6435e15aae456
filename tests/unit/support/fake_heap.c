#include "fake_heap.h"

enum {
	PAGE = TARGET_BLOCK_SIZE,
	ARENA = FAKE_MEMORY + 0x1000,
	HEAP = FAKE_MEMORY + 0xa0000,
	HEAP_SIZE = 0x8000,
	MAPPING = FAKE_MEMORY + 0xb0000,
	MAPPING_SIZE = 4 * PAGE,
	OTHER_HEAP = 0x20000000,
	BINS = 127,
	CACHE_BINS = 64,

	ASAN_BLOCK = 1024,
	ASAN_HEADER = 16,
	ASAN_BY_NEW = 2 << 8,
	ASAN_ALLOCATED = 2,
	ASAN_QUARANTINED = 3,
};

static const uint64_t ASAN_REGION = 0x618000000000; /* of that size of block */
static const uint64_t ASAN_MAGIC = 0xcc6e96b9cc6e96b9;

static uint64_t word_of(const struct fake_heap *heap)
{
	return heap->fake->target->arch->word_size;
}

/* After three ints and ten fast bins. */
static uint64_t top_slot(const struct fake_heap *heap)
{
	return heap->arena + 8 + 11 * word_of(heap);
}

/* Return where the arena ends. */
static uint64_t put_arena(struct fake_heap *heap, uint64_t next_arena)
{
	struct fake *fake = heap->fake;
	uint64_t word = word_of(heap);
	uint64_t last_bin = top_slot(heap) + word * 2 * BINS;
	uint64_t next = last_bin + 2 * word + 16;

	fake_put(fake, top_slot(heap) - word, 0);
	fake_put(fake, last_bin, last_bin - 2 * word);
	fake_put(fake, last_bin + word, last_bin - 2 * word);
	fake_put(fake, next, next_arena);
	fake_put(fake, next + 3 * word, HEAP_SIZE);
	return next + 5 * word;
}

static uint64_t take_cache(struct fake_heap *heap)
{
	return fake_heap_take(heap, CACHE_BINS * (2 + word_of(heap)));
}

/* A second arena, with only a thread's cache in it. Return that. */
static uint64_t add_other_heap(struct fake *fake, uint64_t arena)
{
	struct fake_heap other = { fake, .arena = arena,
				   .end = OTHER_HEAP + HEAP_SIZE };
	uint64_t word = word_of(&other);

	fake->far = OTHER_HEAP;
	fake_put(fake, OTHER_HEAP, arena);
	fake_put(fake, OTHER_HEAP + 2 * word, HEAP_SIZE);
	other.top = (put_arena(&other, ARENA) + 2 * word - 1) & -(2 * word);
	return take_cache(&other);
}

void fake_heap_init(struct fake_heap *heap, struct fake *fake, bool sanitized)
{
	*heap = (struct fake_heap){ .fake = fake,
				    .sanitized = sanitized,
				    .arena = ARENA,
				    .top = sanitized ? ASAN_REGION : HEAP,
				    .end = HEAP + HEAP_SIZE };
	if (sanitized) {
		fake->far = ASAN_REGION;
		/* A block that is well filled shows what kind of heap it is. */
		fake_heap_take(heap, ASAN_BLOCK - ASAN_HEADER);
		return;
	}

	uint64_t other = OTHER_HEAP + 6 * word_of(heap);

	put_arena(heap, other);
	take_cache(heap);
	heap->thread_cache = add_other_heap(fake, other);
}

static uint64_t put_asan_header(struct fake_heap *heap, uint64_t at,
				uint64_t size)
{
	fake_put(heap->fake, at, size << 32 | ASAN_BY_NEW | ASAN_ALLOCATED);
	return at + ASAN_HEADER;
}

static void put_top(struct fake_heap *heap)
{
	fake_put(heap->fake, heap->top + word_of(heap),
		 (heap->end - heap->top) | 1);
	fake_put(heap->fake, top_slot(heap), heap->top);
}

uint64_t fake_heap_take(struct fake_heap *heap, uint64_t size)
{
	uint64_t word = word_of(heap);
	uint64_t at = heap->top;

	if (heap->sanitized) {
		heap->top += ASAN_BLOCK;
		return put_asan_header(heap, at, size);
	}
	size = size < 3 * word ? 4 * word : (size + 3 * word - 1) & -(2 * word);
	heap->top += size;
	fake_put(heap->fake, at + word, size | 1);
	put_top(heap);
	return at + 2 * word;
}

void fake_heap_give_back(struct fake_heap *heap, uint64_t block)
{
	struct fake *fake = heap->fake;
	uint64_t word = word_of(heap);

	if (heap->sanitized) {
		fake_put_uint(fake, block - ASAN_HEADER, 1, ASAN_QUARANTINED);
		fake_put(fake, block, 1);
		return;
	}

	uint64_t bin = fake_get(fake, block - word) / (2 * word) - 2;
	uint64_t counts = HEAP + 2 * word;
	uint64_t head = counts + 2UL * CACHE_BINS + bin * word;

	fake_put(fake, block, fake_get(fake, head) ^ block >> 12);
	fake_put(fake, head, block);
	fake_put_uint(fake, counts + 2 * bin, 2, 1);
}

void fake_heap_shrink(struct fake_heap *heap, uint64_t block)
{
	if (heap->sanitized) {
		fake_heap_give_back(heap, block);
		return;
	}
	heap->top = block - 2 * word_of(heap);
	put_top(heap);
}

uint64_t fake_heap_map(struct fake_heap *heap)
{
	struct fake *fake = heap->fake;

	if (!heap->sanitized) {
		fake_put(fake, MAPPING + word_of(heap), MAPPING_SIZE | 2);
		return MAPPING + 2 * word_of(heap);
	}
	fake_put(fake, MAPPING, MAPPING);
	fake_put(fake, MAPPING + 8, MAPPING_SIZE);
	fake_put(fake, MAPPING + PAGE, ASAN_MAGIC);
	fake_put(fake, MAPPING + PAGE + 8, MAPPING + PAGE + 2048);
	return put_asan_header(heap, MAPPING + PAGE + 2048, 2UL * PAGE);
}
