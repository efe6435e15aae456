/* Finds glibc's arenas and their heaps, by the shape of the data alone. */
#include "base/interrupt.h"
#include "heap/malloc/glibc_state.h"

enum {
	BINS = 127,
	BIN_MAP_SIZE = 16,
	ARENAS_MAX = 1 << 14,
	HEAPS_MAX = 1 << 16,
	DATA_MAX = 1 << 26, /* the arena is in .data, before any large .bss */
	THREADS_MAX = 1 << 16,
	NOT_CONTIGUOUS = 2,
};

/* An arena starts with some ints and then the fast bins. */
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

/* 0 if ADDRESS is unreadable. */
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

/* Each arena except the main one is in its first heap, which points to it. */
static bool is_arena(const struct glibc *glibc, uint64_t address)
{
	return address && word_at(glibc, heap_of(glibc, address)) == address;
}

/*
 * Guess that the arena whose top pointer is at TOP starts with PREFIX. The
 * guess is right if the list of arenas then leads back to this one.
 */
static bool try_prefix(struct glibc *glibc, uint64_t top, struct prefix prefix)
{
	uint64_t word = glibc->word;
	uint64_t ints = UINT64_C(4) * prefix.ints;
	bool is_wide = prefix.fast_bins
			       ? prefix.fast_bins == 11
			       : glibc->allocator.target->arch == &arch_i386;

	glibc->alignment = is_wide ? 16 : 2 * word;
	glibc->min_size = glibc_round(glibc, 4 * word);
	glibc->fast_bins_at = ints + -ints % word;
	glibc->top_at = glibc->fast_bins_at + prefix.fast_bins * word;
	glibc->next_at = glibc->top_at + (2 + 2 * BINS) * word + BIN_MAP_SIZE;

	uint64_t main = top - glibc->top_at;
	uint64_t arena = word_at(glibc, main + glibc->next_at);

	for (size_t i = 0; i < ARENAS_MAX && is_arena(glibc, arena); i++)
		arena = word_at(glibc, arena + glibc->next_at);
	return arena == main;
}

/*
 * Search libc's data for the arena's last bin. That bin is never used, so both
 * of its links point two words before it.
 */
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

		/* Failed reads are not cached, so skip the whole block. */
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

/* The address of ARENA's system_mem. Since 2.23, a thread count precedes it. */
static uint64_t system_mem_at(const struct glibc *glibc, uint64_t arena)
{
	uint64_t at = arena + glibc->next_at + 2 * glibc->word;

	return word_at(glibc, at) < THREADS_MAX ? at + glibc->word : at;
}

/* The chunks start at USED, rounded up. */
static void add_heap(struct glibc *glibc, uint64_t start, uint64_t used,
		     uint64_t end)
{
	uint64_t header = 2 * glibc->word;
	uint64_t first = glibc_round(glibc, used + header) - header;
	struct glibc_heap heap = { start, first, end, .last_visited = first };

	no_memory_unless(array_add(&glibc->heaps, heap));
}

static void report_arena(const struct glibc *glibc, uint64_t arena)
{
	warnings_add(glibc->allocator.target->warnings,
		     "the heap of malloc's arena at %#" PRIx64
		     " is damaged or not contiguous, so its blocks may be live "
		     "or freed",
		     arena);
}

static void add_main_heap(struct glibc *glibc, uint64_t arena)
{
	uint64_t top = word_at(glibc, arena + glibc->top_at);
	uint64_t total = word_at(glibc, system_mem_at(glibc, arena));
	uint64_t end = top + glibc_size(glibc, top);
	uint64_t flags = 0;

	if (!total)
		return;
	target_read_uint(glibc->allocator.target, arena + 4, 4, &flags);

	/* The top chunk ends at a page boundary, unless it was overwritten. */
	if (!(flags & NOT_CONTIGUOUS) && end > top && end - top <= total &&
	    total < end && -end % TARGET_BLOCK_SIZE < glibc->alignment) {
		uint64_t start = end + -end % TARGET_BLOCK_SIZE - total;

		add_heap(glibc, start, start, end);
	} else {
		report_arena(glibc, arena);
	}
}

/* Each heap starts with its arena's address, the previous heap and its size. */
static void add_heaps(struct glibc *glibc, uint64_t arena)
{
	uint64_t word = glibc->word;
	uint64_t first = heap_of(glibc, arena);
	uint64_t heap = heap_of(glibc, word_at(glibc, arena + glibc->top_at));

	for (size_t count = glibc->heaps.count;
	     count < HEAPS_MAX && word_at(glibc, heap) == arena; count++) {
		uint64_t size = word_at(glibc, heap + 2 * word);
		uint64_t used = heap == first
					? system_mem_at(glibc, arena) + 2 * word
					: heap + (arena - first);

		if (size > heap_size_max(glibc))
			break;
		add_heap(glibc, heap, used, heap + size);
		if (heap == first)
			return;
		heap = word_at(glibc, heap + word);
	}
	report_arena(glibc, arena);
}

void glibc_find_arenas(struct glibc *glibc)
{
	uint64_t main = find_main_arena(glibc);

	for (uint64_t arena = main;
	     arena && glibc->arenas.count <= ARENAS_MAX;) {
		if (!no_memory_unless(array_add(&glibc->arenas, arena)))
			break;
		(arena == main ? add_main_heap : add_heaps)(glibc, arena);
		arena = word_at(glibc, arena + glibc->next_at);
		if (arena == main)
			break;
	}
	array_sort(&glibc->heaps, array_by_address);
}
