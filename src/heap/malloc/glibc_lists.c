/*
 * Finds the freed chunks in glibc's tcaches and fast bins. Only these lists
 * show that they are freed.
 */
#include "base/interrupt.h"
#include "heap/malloc/glibc_state.h"
#include "inferior/tls.h"

enum {
	SMALL_BINS = 64, /* tcache bins that hold one size each */
	LARGE_BINS = 12, /* tcache bins for sizes up to a power of two */
	PROTECTION_SHIFT = 12,
	STATIC_TLS_MAX = 1 << 24,
	LIBC_TLS_SIZE = 256,
};

/* A tcache has a count for each bin, and then the head of each bin's list. */
static const struct tcache_layout {
	uint64_t bins, count_size;
	bool counts_down; /* from the most that a bin may hold */
} tcache_layouts[] = {
	{ SMALL_BINS, 1, false },	      /* 2.26 to 2.29 */
	{ SMALL_BINS, 2, false },	      /* 2.30 to 2.41 */
	{ SMALL_BINS + LARGE_BINS, 2, true }, /* since 2.42 */
};

/* A list of freed chunks. */
struct bin {
	uint64_t head;		     /* where the first link is */
	uint64_t min_size, max_size; /* of its chunks */
	uint64_t link_offset;	     /* how far into a chunk a link points */
};

static bool set_binned(struct glibc *glibc, uint64_t chunk)
{
	uint8_t *bits = map_get(&glibc->binned, chunk / BITMAP_SPAN);
	size_t bit = chunk % BITMAP_SPAN / BYTES_PER_BIT;

	if (!bits) {
		bits = calloc(BITMAP_SPAN / BYTES_PER_BIT / 8, 1);
		if (!bits ||
		    !map_put(&glibc->binned, chunk / BITMAP_SPAN, bits)) {
			free(bits);
			return no_memory_note();
		}
	}
	bits[bit / 8] |= 1 << bit % 8;
	return true;
}

/*
 * Whether LINK points to a chunk that fits BIN, even outside the known heaps.
 */
static bool leads_to_chunk(const struct glibc *glibc, const struct bin *bin,
			   uint64_t link)
{
	uint64_t chunk = link - bin->link_offset;

	return (chunk + 2 * glibc->word) % glibc->alignment == 0 &&
	       glibc_size(glibc, chunk) - bin->min_size <=
		       bin->max_size - bin->min_size;
}

/* Record the chunks of BIN. False if its list is broken or loops. */
static bool walk_bin(struct glibc *glibc, const struct bin *bin)
{
	uint64_t link;

	if (!allocator_word(&glibc->allocator, bin->head, &link))
		return false;
	while (link && !interrupt_pending) {
		uint64_t chunk = link - bin->link_offset;
		uint64_t slot = chunk + 2 * glibc->word;

		if (!leads_to_chunk(glibc, bin, link) ||
		    glibc_is_binned(glibc, chunk) ||
		    !allocator_word(&glibc->allocator, slot, &link))
			return false;
		if (!set_binned(glibc, chunk))
			break;

		/* Safe-linking, since 2.32, XORs a link with its address. */
		uint64_t plain = link ^ slot >> PROTECTION_SHIFT;

		if (link && (!plain || leads_to_chunk(glibc, bin, plain)))
			link = plain;
	}
	return true;
}

static void read_bin(struct glibc *glibc, struct bin bin)
{
	if (walk_bin(glibc, &bin))
		return;
	warnings_add(
		glibc->allocator.target->warnings,
		"the heap is damaged: malloc's list of freed blocks at %#" PRIx64
		" is broken, so blocks of %" PRIu64
		" bytes or less may be live or freed",
		bin.head, bin.max_size - glibc->word);
	if (bin.max_size > glibc->damaged_bin_size)
		glibc->damaged_bin_size = bin.max_size;
}

static uint64_t small_size(const struct glibc *glibc, uint64_t index)
{
	return glibc->min_size + index * glibc->alignment;
}

static struct bin tcache_bin(const struct glibc *glibc, uint64_t heads,
			     uint64_t index)
{
	struct bin bin = { heads + index * glibc->word,
			   .link_offset = 2 * glibc->word };

	if (index < SMALL_BINS) {
		bin.min_size = bin.max_size = small_size(glibc, index);
		return bin;
	}

	int bits = 63 - __builtin_clzll(small_size(glibc, SMALL_BINS - 1));

	bin.min_size = UINT64_C(1) << (bits + index - SMALL_BINS);
	bin.max_size = 2 * bin.min_size - glibc->word;
	return bin;
}

/* NULL unless CHUNK has the size of a tcache. */
static const struct tcache_layout *layout_of(const struct glibc *glibc,
					     uint64_t chunk)
{
	uint64_t word = glibc->word;
	uint64_t size = glibc_size(glibc, chunk);

	if ((chunk + 2 * word) % glibc->alignment)
		return NULL;
	for (size_t i = 0; i < COUNT_OF(tcache_layouts); i++) {
		const struct tcache_layout *layout = &tcache_layouts[i];
		uint64_t request = layout->bins * (layout->count_size + word);

		/* A tcache created late may include a small remainder. */
		if (size - glibc_round(glibc, request + word) <
		    (layout->counts_down ? glibc->min_size : 1))
			return layout;
	}
	return NULL;
}

/*
 * In a tcache, a bin has its initial count exactly when its list is empty.
 * Allow a few mismatches, since the tcache may be damaged.
 */
static bool resembles_tcache(struct glibc *glibc,
			     const struct tcache_layout *layout, uint64_t start)
{
	struct target *target = glibc->allocator.target;
	uint64_t size = layout->count_size;
	uint64_t counts[SMALL_BINS + LARGE_BINS] = { 0 };
	uint64_t when_empty = 0;
	unsigned mismatches = 0;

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
		mismatches += (counts[i] == when_empty) != !head ||
			      (head && !glibc_heap_at(glibc, head));
	}
	return mismatches < SMALL_BINS / 8;
}

static void try_tcache(struct glibc *glibc, uint64_t chunk, bool certain)
{
	const struct tcache_layout *layout = layout_of(glibc, chunk);
	uint64_t start = chunk + 2 * glibc->word;

	if (!layout || map_get(&glibc->tcaches, chunk) ||
	    (!certain && !resembles_tcache(glibc, layout, start)))
		return;
	no_memory_unless(map_put(&glibc->tcaches, chunk, glibc));

	uint64_t heads = start + layout->bins * layout->count_size;

	for (uint64_t i = 0; i < layout->bins; i++)
		read_bin(glibc, tcache_bin(glibc, heads, i));
}

/*
 * No symbol names THREAD's pointer to its tcache, so try every word of libc's
 * thread-local storage. False if that storage was not found.
 */
static bool read_thread(struct glibc *glibc, const struct os_thread *thread)
{
	struct target *target = glibc->allocator.target;
	const struct module *module = glibc_module(target);
	uint64_t pointer = thread->regs.value[REG_THREAD_POINTER];
	uint64_t size =
		module->image->elf ? module->image->tls.p_memsz : LIBC_TLS_SIZE;
	uint64_t blocks[TLS_BLOCKS_MAX];
	size_t count = tls_candidates(target, thread, module, blocks);
	bool seen = false;

	for (size_t i = 0; i < count && size < STATIC_TLS_MAX; i++) {
		if (blocks[i] - pointer + STATIC_TLS_MAX >
			    2UL * STATIC_TLS_MAX ||
		    (glibc_heap_at(glibc, blocks[i]) && !module->is_program))
			continue;
		seen = true;
		for (uint64_t at = 0, value;
		     at < size && !interrupt_pending &&
		     target_read_word(target, blocks[i] + at, &value);
		     at += glibc->word)
			if (glibc_heap_at(glibc, value))
				try_tcache(glibc, value - 2 * glibc->word,
					   false);
	}
	return seen;
}

static void read_tcaches(struct glibc *glibc)
{
	struct target *target = glibc->allocator.target;
	size_t threads = 0;
	bool all_seen = !target->threads_lost;
	bool has_three_ints = glibc->fast_bins_at > 8;

	/* From 2.27 to 2.42, the main heap's first chunk is a tcache. */
	array_each (heap, &glibc->heaps)
		if (has_three_ints &&
		    heap->first - heap->start < glibc->alignment)
			try_tcache(glibc, heap->first, true);
	array_each (thread, &target->threads) {
		if (interrupt_pending || !target_thread_is_real(target, thread))
			continue;
		threads++;
		all_seen &= read_thread(glibc, thread);
	}

	/*
	 * A new arena's first chunk is the tcache of the thread that made it.
	 */
	array_each (heap, &glibc->heaps)
		if (!all_seen)
			try_tcache(glibc, heap->first, false);

	/* Since 2.27 there are always tcaches, so finding none is a failure. */
	if (glibc->tcaches.count
		    ? !all_seen && glibc->tcaches.count < threads
		    : has_three_ints || !glibc_has_fast_bins(glibc))
		glibc->missing_bin_size = small_size(glibc, SMALL_BINS - 1);
}

void glibc_read_bins(struct glibc *glibc)
{
	uint64_t word = glibc->word;

	array_each (arena, &glibc->arenas)
		for (uint64_t at = glibc->fast_bins_at, size = 4 * word;
		     at < glibc->top_at; at += word, size += 2 * word)
			read_bin(glibc,
				 (struct bin){ *arena + at, size, size, 0 });
	read_tcaches(glibc);
}
