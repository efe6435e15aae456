/*
 * Finds the regions in which AddressSanitizer keeps its small blocks. Its
 * library may be stripped, so we guess each address, and accept the guess if
 * valid headers are there.
 */
#include "base/interrupt.h"
#include "heap/malloc/asan_state.h"

enum {
	LINEAR_CLASSES = 16,
	LAST_CLASS = 52,

	/* SizeClassAllocator64. */
	SPACE_BITS = 42,
	REGION_BITS = 36,

	/* SizeClassAllocator32, used on AArch64 before GCC 13 and LLVM 16. */
	SMALL_REGION_BITS = 20,
	MAP_PAGE_BITS = 32, /* a page of the map describes this much memory */
	MAP_PAGE_SIZE = 1 << (MAP_PAGE_BITS - SMALL_REGION_BITS),
	ADDRESS_BITS = 48,
	BATCH_MAX = 64, /* a new region is used in batches, each from its end */
	SAMPLES_MAX = 16,

	DATA_MAX = 1 << 26, /* the allocator comes early in .bss */
};

/* The start of the space. From GCC 15 and LLVM 20, the kernel chooses it. */
static const uint64_t fixed_spaces[] = { 0x600000000000, 0x500000000000 };

/* Sizes go up by 16 bytes to 256, and then by quarters of a power of two. */
static uint64_t block_size(uint64_t class)
{
	if (class <= LINEAR_CLASSES)
		return 16 * class;
	class -= LINEAR_CLASSES;
	return (UINT64_C(64) << class / 4) * (4 + class % 4);
}

/* ADDRESS is OFFSET into a region of CLASS, whose blocks end by LIMIT. */
static struct asan_block block_in(uint64_t address, uint64_t class,
				  uint64_t offset, uint64_t limit)
{
	if (!class || class > LAST_CLASS)
		return (struct asan_block){ .in_heap = true };

	uint64_t size = block_size(class);
	uint64_t inside = offset % size;

	if (offset - inside + size > limit)
		return (struct asan_block){ .in_heap = true };
	return (struct asan_block){ true, address - inside, size };
}

/* Look up ADDRESS in the two-level map. 0 if the allocator does not own it. */
static uint64_t mapped_class(const struct asan *asan, uint64_t address)
{
	struct target *target = asan->allocator.target;
	uint64_t page = 0;
	uint64_t class = 0;

	if (!(address >> ADDRESS_BITS) &&
	    target_read_word(target,
			     asan->region_map + 8 * (address >> MAP_PAGE_BITS),
			     &page) &&
	    page)
		target_read_uint(target,
				 page + (address >> SMALL_REGION_BITS) %
						 MAP_PAGE_SIZE,
				 1, &class);
	return class;
}

struct asan_block asan_block_at(const struct asan *asan, uint64_t address)
{
	if (asan->region_map) {
		uint64_t class = mapped_class(asan, address);
		uint64_t size = 1 << SMALL_REGION_BITS;

		return class ? block_in(address, class, address % size, size)
			     : (struct asan_block){ 0 };
	}

	uint64_t offset = address - asan->space;
	uint64_t size = UINT64_C(1) << REGION_BITS;

	if (offset >> SPACE_BITS)
		return (struct asan_block){ 0 };

	/* The last eighth or quarter of a region lists its free blocks. */
	return block_in(address, offset / size, offset % size, size / 4 * 3);
}

/*
 * How BLOCK supports the current guess: 1 if it holds a chunk of a fitting
 * size, 0 if it is unused, and -1 otherwise.
 */
static int score_block(const struct asan *asan, struct asan_block block)
{
	struct chunk chunk = asan_read_block(asan, block);
	uint64_t first = 0;

	if (chunk.state)
		return chunk.start + chunk.size - block.start > block.size / 2
			       ? 1
			       : -1;

	/* The allocator's own lists begin with a link to a block. */
	allocator_word(&asan->allocator, block.start, &first);
	return first && asan_block_at(asan, first).start != first ? -1 : 0;
}

/* The first block of each region is the first to be used. */
static int score_space(const struct asan *asan)
{
	int score = 0;

	for (uint64_t class = 1; class <= LAST_CLASS; class ++)
		score += score_block(
			asan,
			asan_block_at(asan,
				      asan->space + (class << REGION_BITS)));
	return score;
}

/* CLASSES is the page of the map that describes the memory from BASE on. */
static int score_map(const struct asan *asan, const uint8_t *classes,
		     uint64_t base)
{
	int score = 0;

	for (uint64_t i = MAP_PAGE_SIZE, left = SAMPLES_MAX; i-- && left;) {
		uint64_t at = base + (i << SMALL_REGION_BITS);

		if (!classes[i])
			continue;
		left--;
		for (int n = 0; n < BATCH_MAX; n++) {
			struct asan_block block = asan_block_at(asan, at);

			if (!block.size || block.start != at)
				break;
			score += score_block(asan, block);
			at += block.size;
		}
	}
	return score;
}

static bool try_space(struct asan *asan, uint64_t space)
{
	asan->space = space;
	asan->region_map = 0;
	for (int old = 0; old < 2; old++) {
		asan->is_old = old;
		if (score_space(asan) > 0)
			return true;
	}
	return false;
}

/* Try the guess that SLOT is in the map's first level and points to PAGE. */
static bool try_map(struct asan *asan, uint64_t slot, uint64_t page)
{
	uint8_t classes[MAP_PAGE_SIZE];

	if (!target_read(asan->allocator.target, page, classes, MAP_PAGE_SIZE))
		return false;
	for (size_t i = 0; i < MAP_PAGE_SIZE; i++)
		if (classes[i] > LAST_CLASS + 1)
			return false;

	/*
	 * PAGE was mapped just after a region that it describes, so is near it.
	 */
	asan->space = 0;
	for (uint64_t near = 0; near < 3; near++) {
		uint64_t index = (page >> MAP_PAGE_BITS) + near - 1;

		asan->region_map = slot - 8 * index;
		for (int old = 0; old < 2; old++) {
			asan->is_old = old;
			if (score_map(asan, classes, index << MAP_PAGE_BITS) >
			    0)
				return true;
		}
	}
	return false;
}

/* Search the sanitizer's globals for a pointer to the space or into the map. */
static bool search_variables(struct asan *asan, const struct module *module)
{
	struct target *target = asan->allocator.target;
	uint64_t start = module_data(module) & -UINT64_C(8);
	uint64_t value;
	uint64_t word;

	for (uint64_t at = start;
	     at < module->end && at - start < DATA_MAX && !interrupt_pending;
	     at += 8) {
		if (!target_read_word(target, at, &value)) {
			at += TARGET_BLOCK_SIZE - at % TARGET_BLOCK_SIZE - 8;
			continue;
		}
		if (value % TARGET_BLOCK_SIZE || !(value >> MAP_PAGE_BITS) ||
		    value >> ADDRESS_BITS)
			continue;

		/* The records of the regions follow the space. */
		if (target_read_word(target,
				     value + (UINT64_C(1) << SPACE_BITS),
				     &word) &&
		    try_space(asan, value))
			return true;
		if (target->arch == &arch_aarch64 && try_map(asan, at, value))
			return true;
	}
	return false;
}

bool asan_find_regions(struct asan *asan)
{
	const struct module *module = target_sanitizer(asan->allocator.target);

	for (size_t i = 0; i < COUNT_OF(fixed_spaces); i++)
		if (try_space(asan, fixed_spaces[i]))
			return true;
	return module && search_variables(asan, module);
}
