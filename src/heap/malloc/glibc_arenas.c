#include "base/interrupt.h"
#include "base/util.h"
#include "heap/malloc/glibc_state.h"

#include <inttypes.h>

enum {
	BINS = 127,
	BIN_MAP_SIZE = 16,
	ARENAS_MAX = 1 << 14,
	HEAPS_MAX = 1 << 16,
	DATA_MAX = 1 << 26, /* the arena is in .data, before any large .bss */
	THREADS_MAX = 1 << 16,
	NOT_CONTIGUOUS = 2,
};

/* How an arena begins. */
static const struct prefix {
	uint8_t ints, fast_bins;
} prefixes[] = {
	{ 3, 10 }, /* 2.27 to 2.42 */
	{ 3, 11 }, /* the same on i386 */
	{ 2, 10 }, /* before 2.27 */
	{ 2, 0 },  /* since 2.43 */
};

const struct module *glibc_module(const struct target *target)
{
	array_each (module, &target->modules)
		if (string_starts(path_name(module->path), "libc.so") ||
		    string_starts(path_name(module->path), "libc-2."))
			return module;
	return target_program(target);
}

/* 0 if it is unreadable. */
static uint64_t word_at(const struct glibc *glibc, uint64_t address)
{
	uint64_t word = 0;

	allocator_word(&glibc->allocator, address, &word);
	return word;
}

static uint64_t heap_size_max(const struct glibc *glibc)
{
	return glibc->word == 8 ? 64 << 20 : 1 << 20;
}

static uint64_t heap_of(const struct glibc *glibc, uint64_t address)
{
	return address - address % heap_size_max(glibc);
}

/* An arena but the main one lies in its first heap, which points to it. */
static bool is_arena(const struct glibc *glibc, uint64_t address)
{
	return address && word_at(glibc, heap_of(glibc, address)) == address;
}

/* Whether the arena whose top is at TOP may begin with PREFIX. */
static bool try_prefix(struct glibc *glibc, uint64_t top, struct prefix prefix)
{
	uint64_t word = glibc->word;
	uint64_t ints = UINT64_C(4) * prefix.ints;
	bool is_wide = prefix.fast_bins
			       ? prefix.fast_bins == 11
			       : glibc->allocator.target->arch == &arch_i386;

	glibc->alignment = is_wide ? 16 : 2 * word;
	glibc->least = glibc_round(glibc, 4 * word);
	glibc->fast_bins_at = ints + -ints % word;
	glibc->top_at = glibc->fast_bins_at + prefix.fast_bins * word;
	glibc->next_at = glibc->top_at + (2 + 2 * BINS) * word + BIN_MAP_SIZE;

	uint64_t main = top - glibc->top_at;
	uint64_t arena = word_at(glibc, main + glibc->next_at);

	for (size_t i = 0; i < ARENAS_MAX && is_arena(glibc, arena); i++)
		arena = word_at(glibc, arena + glibc->next_at);
	return arena == main;
}

/* The last bin is never used, so both its links point two words back. */
static uint64_t find_main_arena(struct glibc *glibc)
{
	const struct module *module = glibc_module(glibc->allocator.target);
	uint64_t word = glibc->word;

	if (!module)
		return 0;

	uint64_t start = module_data(module);

	start -= start % word;
	for (uint64_t at = start;
	     at < module->end && at - start < DATA_MAX && !interrupt_pending;
	     at += word) {
		uint64_t top = at - word * 2 * BINS;
		uint64_t link = 0;

		/* Each read of what is missing goes past the cache. */
		if (!allocator_word(&glibc->allocator, at, &link))
			at += TARGET_BLOCK_SIZE - at % TARGET_BLOCK_SIZE - word;
		if (link != at - 2 * word ||
		    word_at(glibc, at + word) != at - 2 * word)
			continue;
		for (size_t i = 0; i < COUNT_OF(prefixes); i++)
			if (try_prefix(glibc, top, prefixes[i]))
				return top - glibc->top_at;
	}
	return 0;
}

/* Where system_mem is. Before 2.23 no count of threads precedes it. */
static uint64_t total_at(const struct glibc *glibc, uint64_t arena)
{
	uint64_t at = arena + glibc->next_at + 2 * glibc->word;

	return word_at(glibc, at) < THREADS_MAX ? at + glibc->word : at;
}

static bool add_heap(struct glibc *glibc, uint64_t start, uint64_t used,
		     uint64_t end)
{
	uint64_t header = 2 * glibc->word;
	uint64_t first = glibc_round(glibc, used + header) - header;

	return array_add(&glibc->heaps, (struct glibc_heap){ .start = start,
							     .first = first,
							     .end = end,
							     .last = first });
}

static void report_arena(const struct glibc *glibc, uint64_t arena)
{
	warnings_add(glibc->allocator.target->warnings,
		     "the heap of malloc's arena at %#" PRIx64
		     " is damaged or in pieces, so what is in it may be live "
		     "or freed",
		     arena);
}

static bool add_main_heap(struct glibc *glibc, uint64_t arena)
{
	uint64_t top = word_at(glibc, arena + glibc->top_at);
	uint64_t total = word_at(glibc, total_at(glibc, arena));
	uint64_t end = top + glibc_size(glibc, top);
	uint64_t flags = 0;

	if (!total)
		return true;
	target_read_uint(glibc->allocator.target, arena + 4, 4, &flags);

	/* The top chunk ends on a page, unless an overflow has reached it. */
	if (!(flags & NOT_CONTIGUOUS) && end > top && end - top <= total &&
	    total < end && -end % TARGET_BLOCK_SIZE < glibc->alignment) {
		uint64_t start = end + -end % TARGET_BLOCK_SIZE - total;

		return add_heap(glibc, start, start, end);
	}
	report_arena(glibc, arena);
	return true;
}

/* Each begins with its arena, the heap before it, and its size. */
static bool add_heaps(struct glibc *glibc, uint64_t arena)
{
	uint64_t word = glibc->word;
	uint64_t first = heap_of(glibc, arena);
	uint64_t heap = heap_of(glibc, word_at(glibc, arena + glibc->top_at));

	while (glibc->heaps.count < HEAPS_MAX &&
	       word_at(glibc, heap) == arena) {
		uint64_t size = word_at(glibc, heap + 2 * word);
		uint64_t used = heap == first
					? total_at(glibc, arena) + 2 * word
					: heap + (arena - first);

		if (size > heap_size_max(glibc))
			break;
		if (!add_heap(glibc, heap, used, heap + size))
			return false;
		if (heap == first)
			return true;
		heap = word_at(glibc, heap + word);
	}
	report_arena(glibc, arena);
	return true;
}

bool glibc_find_arenas(struct glibc *glibc)
{
	uint64_t main = find_main_arena(glibc);

	for (uint64_t arena = main;
	     arena && glibc->arenas.count <= ARENAS_MAX;) {
		if (!array_add(&glibc->arenas, arena) ||
		    !(arena == main ? add_main_heap : add_heaps)(glibc, arena))
			return false;
		arena = word_at(glibc, arena + glibc->next_at);
		if (arena == main)
			break;
	}
	array_sort(&glibc->heaps, array_by_address);
	return true;
}
