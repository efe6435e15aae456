#include "base/interrupt.h"
#include "base/util.h"
#include "heap/glibc_state.h"
#include "target/tls.h"

#include <inttypes.h>

enum {
	CACHE_BINS = 64,
	PROTECTION_SHIFT = 12,
	STRETCH = 1 << 14,
	PLACE = 16, /* no two chunks start closer */
	STATIC_TLS_MAX = 1 << 24,
	LIBC_TLS_SIZE = 256,
};

/* The bytes of counts in a tcache: since 2.30, and before. */
static const unsigned count_sizes[] = { 2 * CACHE_BINS, CACHE_BINS };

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
static bool is_chunk(const struct glibc *glibc, uint64_t chunk, uint64_t size)
{
	return (chunk + 2 * glibc->word) % glibc->alignment == 0 &&
	       glibc_size(glibc, chunk) == size;
}

/* Mark the list of chunks of SIZE at HEAD. Its links point SKIP into them. */
static enum outcome read_list(struct glibc *glibc, uint64_t head, uint64_t size,
			      uint64_t skip)
{
	uint64_t link;

	if (!allocator_word(&glibc->allocator, head, &link))
		return BROKEN;
	while (link && !interrupt_pending) {
		uint64_t chunk = link - skip;
		uint64_t slot = chunk + 2 * glibc->word;

		if (!is_chunk(glibc, chunk, size) ||
		    glibc_is_listed(glibc, chunk) ||
		    !allocator_word(&glibc->allocator, slot, &link))
			return BROKEN;
		if (!mark(glibc, chunk))
			return NO_MEMORY;

		/* Since 2.32 a link is mixed with its own address. */
		uint64_t plain = link ^ slot >> PROTECTION_SHIFT;

		if (link && (!plain || is_chunk(glibc, plain - skip, size)))
			link = plain;
	}
	return SOUND;
}

static bool read_bin(struct glibc *glibc, uint64_t head, uint64_t size,
		     uint64_t skip)
{
	enum outcome outcome = read_list(glibc, head, size, skip);

	if (outcome == BROKEN) {
		caveats_warn(glibc->allocator.target->caveats,
			     "the heap is damaged: malloc's list of freed "
			     "blocks at %#" PRIx64
			     " is broken, so blocks of %" PRIu64
			     " bytes or less may be live or freed",
			     head, size - glibc->word);
		if (size > glibc->doubted)
			glibc->doubted = size;
	}
	return outcome != NO_MEMORY;
}

/* Where the heads of its lists are, if CHUNK has the size of a tcache; or 0. */
static uint64_t cache_heads(const struct glibc *glibc, uint64_t chunk)
{
	uint64_t word = glibc->word;

	for (size_t i = 0; i < COUNT_OF(count_sizes); i++)
		if (is_chunk(glibc, chunk,
			     glibc_round(glibc, count_sizes[i] + (CACHE_BINS +
								  1) * word)))
			return chunk + 2 * word + count_sizes[i];
	return 0;
}

/* In a tcache, just the bins that have a count have a list. Most agree. */
static bool resembles_cache(struct glibc *glibc, uint64_t counts,
			    uint64_t heads)
{
	struct target *target = glibc->allocator.target;
	uint64_t size = (heads - counts) / CACHE_BINS;
	unsigned odd = 0;

	for (uint64_t i = 0; i < CACHE_BINS; i++) {
		uint64_t count = 0;
		uint64_t head = 0;

		target_read_uint(target, counts + i * size, size, &count);
		target_read_word(target, heads + i * glibc->word, &head);
		odd += !count != !head || (head && !glibc_heap_at(glibc, head));
	}
	return odd < CACHE_BINS / 8;
}

static bool try_cache(struct glibc *glibc, uint64_t chunk, bool certain)
{
	uint64_t word = glibc->word;
	uint64_t heads = cache_heads(glibc, chunk);

	if (!heads || map_get(&glibc->caches, chunk) ||
	    (!certain && !resembles_cache(glibc, chunk + 2 * word, heads)))
		return true;
	if (!map_put(&glibc->caches, chunk, glibc))
		return false;
	for (uint64_t i = 0; i < CACHE_BINS; i++)
		if (!read_bin(glibc, heads + i * word,
			      glibc->least + i * glibc->alignment, 2 * word))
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

	/* The first thing that the first malloc makes. */
	array_each (heap, &glibc->heaps)
		if (heap->first - heap->start < glibc->alignment &&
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

	/* Every glibc whose arena begins with three ints has tcaches. */
	if (glibc->caches.count ? !all_seen && glibc->caches.count < threads
				: glibc->fast_bins_at > 8)
		glibc->unseen =
			glibc->least + (CACHE_BINS - 1) * glibc->alignment;
	return true;
}

bool glibc_read_lists(struct glibc *glibc)
{
	uint64_t word = glibc->word;

	array_each (arena, &glibc->arenas)
		for (uint64_t at = glibc->fast_bins_at, size = 4 * word;
		     at < glibc->top_at; at += word, size += 2 * word)
			if (!read_bin(glibc, *arena + at, size, 0))
				return false;
	return read_caches(glibc);
}
