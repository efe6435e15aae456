#include "base/interrupt.h"
#include "base/util.h"
#include "heap/malloc/glibc_state.h"
#include "inferior/tls.h"

#include <inttypes.h>

enum {
	SMALL_BINS = 64, /* of a tcache; each is for one size */
	LARGE_BINS = 12, /* each is for the sizes up to a power of two */
	PROTECTION_SHIFT = 12,
	STRETCH = 1 << 14,
	PLACE = 16, /* no two chunks start closer */
	STATIC_TLS_MAX = 1 << 24,
	LIBC_TLS_SIZE = 256,
};

/* A tcache has a count for each bin, and then the head of each bin's list. */
static const struct cache_layout {
	uint64_t bins, count_size;
	bool counts_down; /* from the most that a bin may hold */
} cache_layouts[] = {
	{ SMALL_BINS, 1, false },	      /* 2.26 to 2.29 */
	{ SMALL_BINS, 2, false },	      /* 2.30 to 2.41 */
	{ SMALL_BINS + LARGE_BINS, 2, true }, /* since 2.42 */
};

/* A list of freed chunks. */
struct bin {
	uint64_t head;	      /* where the first link is */
	uint64_t least, most; /* the sizes of its chunks */
	uint64_t skip;	      /* how far into a chunk a link points */
};

enum outcome {
	SOUND,
	BROKEN,
	NO_MEMORY,
};

bool glibc_is_listed(const struct glibc *glibc, uint64_t chunk)
{
	const uint8_t *bits = map_get(&glibc->listed, chunk / STRETCH);
	size_t place = chunk % STRETCH / PLACE;

	return bits && bits[place / 8] >> place % 8 & 1;
}

static bool mark(struct glibc *glibc, uint64_t chunk)
{
	uint8_t *bits = map_get(&glibc->listed, chunk / STRETCH);
	size_t place = chunk % STRETCH / PLACE;

	if (!bits) {
		bits = calloc(STRETCH / PLACE / 8, 1);
		if (!bits || !map_put(&glibc->listed, chunk / STRETCH, bits)) {
			free(bits);
			return false;
		}
	}
	bits[place / 8] |= 1 << place % 8;
	return true;
}

/* It need not be in a heap that we know. */
static bool leads_to_chunk(const struct glibc *glibc, const struct bin *bin,
			   uint64_t link)
{
	uint64_t chunk = link - bin->skip;

	return (chunk + 2 * glibc->word) % glibc->alignment == 0 &&
	       glibc_size(glibc, chunk) - bin->least <= bin->most - bin->least;
}

static enum outcome mark_list(struct glibc *glibc, const struct bin *bin)
{
	uint64_t link;

	if (!allocator_word(&glibc->allocator, bin->head, &link))
		return BROKEN;
	while (link && !interrupt_pending) {
		uint64_t chunk = link - bin->skip;
		uint64_t slot = chunk + 2 * glibc->word;

		if (!leads_to_chunk(glibc, bin, link) ||
		    glibc_is_listed(glibc, chunk) ||
		    !allocator_word(&glibc->allocator, slot, &link))
			return BROKEN;
		if (!mark(glibc, chunk))
			return NO_MEMORY;

		/* Since 2.32 a link is mixed with its own address. */
		uint64_t plain = link ^ slot >> PROTECTION_SHIFT;

		if (link && (!plain || leads_to_chunk(glibc, bin, plain)))
			link = plain;
	}
	return SOUND;
}

static bool read_bin(struct glibc *glibc, struct bin bin)
{
	enum outcome outcome = mark_list(glibc, &bin);

	if (outcome == BROKEN) {
		warnings_add(glibc->allocator.target->warnings,
			     "the heap is damaged: malloc's list of freed "
			     "blocks at %#" PRIx64
			     " is broken, so blocks of %" PRIu64
			     " bytes or less may be live or freed",
			     bin.head, bin.most - glibc->word);
		if (bin.most > glibc->doubted)
			glibc->doubted = bin.most;
	}
	return outcome != NO_MEMORY;
}

static uint64_t small_size(const struct glibc *glibc, uint64_t index)
{
	return glibc->least + index * glibc->alignment;
}

static struct bin cache_bin(const struct glibc *glibc, uint64_t heads,
			    uint64_t index)
{
	struct bin bin = { heads + index * glibc->word,
			   .skip = 2 * glibc->word };

	if (index < SMALL_BINS) {
		bin.least = bin.most = small_size(glibc, index);
		return bin;
	}

	int bits = 63 - __builtin_clzll(small_size(glibc, SMALL_BINS - 1));

	bin.least = UINT64_C(1) << (bits + index - SMALL_BINS);
	bin.most = 2 * bin.least - glibc->word;
	return bin;
}

/* NULL unless CHUNK has the size of a tcache. */
static const struct cache_layout *layout_of(const struct glibc *glibc,
					    uint64_t chunk)
{
	uint64_t word = glibc->word;
	uint64_t size = glibc_size(glibc, chunk);

	if ((chunk + 2 * word) % glibc->alignment)
		return NULL;
	for (size_t i = 0; i < COUNT_OF(cache_layouts); i++) {
		const struct cache_layout *layout = &cache_layouts[i];
		uint64_t asked = layout->bins * (layout->count_size + word);

		/* One that is made late may get a rest too small to keep. */
		if (size - glibc_round(glibc, asked + word) <
		    (layout->counts_down ? glibc->least : 1))
			return layout;
	}
	return NULL;
}

/* In a tcache, just the bins with no list have the first count. Most agree. */
static bool resembles_cache(struct glibc *glibc,
			    const struct cache_layout *layout, uint64_t start)
{
	struct target *target = glibc->allocator.target;
	uint64_t size = layout->count_size;
	uint64_t counts[SMALL_BINS + LARGE_BINS] = { 0 };
	uint64_t when_empty = 0;
	unsigned odd = 0;

	for (uint64_t i = 0; i < layout->bins; i++) {
		target_read_uint(target, start + i * size, size, &counts[i]);
		if (layout->counts_down && counts[i] > when_empty)
			when_empty = counts[i];
	}
	for (uint64_t i = 0; i < SMALL_BINS; i++) {
		uint64_t head = 0;

		target_read_word(target,
				 start + layout->bins * size + i * glibc->word,
				 &head);
		odd += (counts[i] == when_empty) != !head ||
		       (head && !glibc_heap_at(glibc, head));
	}
	return odd < SMALL_BINS / 8;
}

static bool try_cache(struct glibc *glibc, uint64_t chunk, bool certain)
{
	const struct cache_layout *layout = layout_of(glibc, chunk);
	uint64_t start = chunk + 2 * glibc->word;

	if (!layout || map_get(&glibc->caches, chunk) ||
	    (!certain && !resembles_cache(glibc, layout, start)))
		return true;
	if (!map_put(&glibc->caches, chunk, glibc))
		return false;

	uint64_t heads = start + layout->bins * layout->count_size;

	for (uint64_t i = 0; i < layout->bins; i++)
		if (!read_bin(glibc, cache_bin(glibc, heads, i)))
			return false;
	return true;
}

/* No symbol names a thread's pointer to its tcache, so try all of libc's. */
static bool read_thread(struct glibc *glibc, const struct os_thread *thread,
			bool *seen)
{
	struct target *target = glibc->allocator.target;
	const struct module *module = glibc_module(target);
	uint64_t pointer = thread->regs.value[REG_THREAD_POINTER];
	uint64_t size =
		module->image->elf ? module->image->tls.p_memsz : LIBC_TLS_SIZE;
	uint64_t blocks[TLS_BLOCKS_MAX];
	size_t count = tls_candidates(target, thread, module, blocks);

	*seen = false;
	for (size_t i = 0; i < count && size < STATIC_TLS_MAX; i++) {
		if (blocks[i] - pointer + STATIC_TLS_MAX >
			    2UL * STATIC_TLS_MAX ||
		    (glibc_heap_at(glibc, blocks[i]) && !module->is_program))
			continue;
		*seen = true;
		for (uint64_t at = 0, value;
		     at < size && !interrupt_pending &&
		     target_read_word(target, blocks[i] + at, &value);
		     at += glibc->word)
			if (glibc_heap_at(glibc, value) &&
			    !try_cache(glibc, value - 2 * glibc->word, false))
				return false;
	}
	return true;
}

static bool read_caches(struct glibc *glibc)
{
	struct target *target = glibc->allocator.target;
	size_t threads = 0;
	bool all_seen = !target->threads_lost;
	bool has_three_ints = glibc->fast_bins_at > 8;

	/* From 2.27 to 2.42, the first small malloc makes one before all else.
	 */
	array_each (heap, &glibc->heaps)
		if (has_three_ints &&
		    heap->first - heap->start < glibc->alignment &&
		    !try_cache(glibc, heap->first, true))
			return false;
	array_each (thread, &target->threads) {
		bool seen;

		if (interrupt_pending || !target_thread_is_real(target, thread))
			continue;
		if (!read_thread(glibc, thread, &seen))
			return false;
		threads++;
		all_seen &= seen;
	}

	/* A thread that makes an arena puts its tcache first in it. */
	array_each (heap, &glibc->heaps)
		if (!all_seen && !try_cache(glibc, heap->first, false))
			return false;

	/* Every glibc since 2.27 has tcaches. */
	if (glibc->caches.count ? !all_seen && glibc->caches.count < threads
				: has_three_ints || !glibc_has_fast_bins(glibc))
		glibc->unseen = small_size(glibc, SMALL_BINS - 1);
	return true;
}

bool glibc_read_lists(struct glibc *glibc)
{
	uint64_t word = glibc->word;

	array_each (arena, &glibc->arenas)
		for (uint64_t at = glibc->fast_bins_at, size = 4 * word;
		     at < glibc->top_at; at += word, size += 2 * word)
			if (!read_bin(glibc, (struct bin){ *arena + at, size,
							   size, 0 }))
				return false;
	return read_caches(glibc);
}
