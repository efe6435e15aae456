#include "heap/malloc/glibc.h"

#include "base/interrupt.h"
#include "heap/malloc/glibc_state.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
	MARK_SPACING = 1 << 14
};

static const struct chunk overhead = { .state = CHUNK_OVERHEAD };
static const struct chunk unknown = { .state = CHUNK_UNKNOWN };

static struct chunk chunk_at(const struct glibc *glibc, enum chunk_state state,
			     uint64_t at, uint64_t size)
{
	uint64_t word = glibc->word;

	/* A chunk in use has the first word of the next one, too. */
	return (struct chunk){
		.state = state,
		.start = at + 2 * word,
		.size = size - word,
		.slack = (size == glibc->least ? size - word
					       : glibc->alignment) -
			 1,
	};
}

/* On i386 the top chunk is not a multiple of the alignment. */
static bool fits(const struct glibc *glibc, uint64_t size, uint64_t room)
{
	return size >= glibc->least && size <= room &&
	       (!(size & (glibc->alignment - 1)) || size == room);
}

/* A heap that another has succeeded ends in two stubs. */
static bool is_at_end(const struct glibc *glibc, const struct glibc_heap *heap,
		      uint64_t at)
{
	return heap->end - at < glibc->least + glibc->alignment;
}

static struct chunk report_damage(const struct glibc *glibc,
				  struct glibc_heap *heap, uint64_t at)
{
	if (!heap->damage || at < heap->damage) {
		heap->damage = at;
		warnings_add(glibc->allocator.target->warnings,
			     "the heap is damaged or missing after %#" PRIx64
			     ", so what lies from there to %#" PRIx64
			     " may be live or freed",
			     at, heap->end);
	}
	return unknown;
}

/* The next chunk's header says whether the one at AT is free. */
static struct chunk judge(const struct glibc *glibc, struct glibc_heap *heap,
			  uint64_t at, uint64_t size)
{
	struct chunk chunk = chunk_at(glibc, CHUNK_FREED, at, size);
	uint64_t next = at + size;
	uint64_t head = 0;
	uint64_t foot = size;

	if (heap->end - next >= 2 * glibc->word) {
		bool read = allocator_word(&glibc->allocator,
					   next + glibc->word, &head) &&
			    allocator_word(&glibc->allocator, next, &foot);

		if (!read || head & GLIBC_MAPPED ||
		    (!is_at_end(glibc, heap, next) &&
		     !fits(glibc, head & ~(uint64_t)GLIBC_FLAGS,
			   heap->end - next)))
			return report_damage(glibc, heap, at);
	}
	chunk.merged = !(head & GLIBC_PREVIOUS_IN_USE);
	if (chunk.merged && foot != size)
		return report_damage(glibc, heap, at);
	if (chunk.merged || glibc_is_listed(glibc, at))
		return chunk;
	if (map_get(&glibc->caches, at))
		return overhead;
	chunk.maybe_cached = size > glibc->doubted && size <= glibc->unseen;
	chunk.state = size <= glibc->doubted || chunk.maybe_cached
			      ? CHUNK_UNKNOWN
			      : CHUNK_LIVE;
	return chunk;
}

/* Step from AT over the sound chunks of the window that end by STOP. */
static uint64_t skim(const struct glibc *glibc, uint64_t at, uint64_t stop,
		     uint64_t *before)
{
	const struct target_window window = *glibc->allocator.window;

	if (glibc->word != 8 || glibc->allocator.target->big_endian ||
	    window.size < 16)
		return at;
	while (at - window.address <= window.size - 16) {
		const uint8_t *header = window.bytes + (at - window.address);
		uint64_t size = bytes_load(header + 8, 8, false) &
				~(uint64_t)GLIBC_FLAGS;

		if (at >= stop || !fits(glibc, size, stop - at))
			break;
		*before = at;
		at += size;
	}
	return at;
}

/* Only a walk from a known chunk tells a header from data that is like one. */
static struct chunk walk(struct glibc *glibc, struct glibc_heap *heap,
			 uint64_t address)
{
	uint64_t inside = address - glibc->word;
	uint64_t marked =
		heap->marks.count ? *array_last(&heap->marks) : heap->first;
	uint64_t at = heap->last;
	uint64_t size;

	if (at > inside || at < marked) {
		const uint64_t *mark = array_floor(&heap->marks, inside);

		if (at > inside || (mark && *mark > at))
			at = mark ? *mark : heap->first;
	}
	for (uint64_t before = at;; before = at, at += size) {
		at = skim(glibc, at, MIN(inside, marked + MARK_SPACING),
			  &before);
		size = glibc_size(glibc, at);
		if (!fits(glibc, size, heap->end - at))
			return is_at_end(glibc, heap, at)
				       ? overhead
				       : report_damage(glibc, heap, before);
		if (at >= marked + MARK_SPACING) {
			if (interrupt_pending)
				return unknown;

			/* Without memory for it, later walks are longer. */
			(void)array_add(&heap->marks, marked = at);
		}
		if (inside - at < size)
			break;
	}
	heap->last = at;
	return judge(glibc, heap, at, size);
}

static struct chunk find(struct allocator *allocator, uint64_t address)
{
	struct glibc *glibc = (struct glibc *)allocator;
	struct glibc_heap *heap = glibc_heap_at(glibc, address);

	if (!heap)
		return address - glibc->arenas.items[0] < glibc->next_at
			       ? overhead
			       : (struct chunk){ 0 };
	if (address < heap->first + glibc->word)
		return overhead;
	if (heap->damage && address >= heap->damage + glibc->word)
		return unknown;

	struct chunk chunk = walk(glibc, heap, address);

	return !chunk.size || chunk_holds(&chunk, address) ? chunk : overhead;
}

/*
 * Its size counts from the header, which its first word places in the page.
 * Since 2.43, the size leaves out the last two words of the mapping.
 */
static struct chunk mapped(struct allocator *allocator, uint64_t page)
{
	const struct glibc *glibc = (struct glibc *)allocator;
	uint64_t header = 2 * glibc->word;
	uint64_t lead = glibc->alignment - header;
	uint64_t tail = glibc_has_fast_bins(glibc) ? 0 : header;
	uint64_t foot;
	uint64_t head;

	if (!allocator_word(allocator, page + lead, &foot) || foot != lead ||
	    !allocator_word(allocator, page + lead + glibc->word, &head) ||
	    (lead + head + tail) % TARGET_BLOCK_SIZE != GLIBC_MAPPED)
		return (struct chunk){ 0 };

	uint64_t size = head - GLIBC_MAPPED + tail;

	if (size <= header ||
	    !allocator_word(allocator, page + lead + size - glibc->word, &foot))
		return (struct chunk){ 0 };
	return (struct chunk){
		.state = glibc_is_listed(glibc, page + lead) ? CHUNK_FREED
							     : CHUNK_LIVE,
		.start = page + lead + header,
		.size = size - header,
		.slack = allocator->target->page_size + header + tail,
	};
}

/* Merging leaves the old header, with any later neighbours in its size. */
static struct chunk former(struct allocator *allocator,
			   const struct chunk *merged, uint64_t start)
{
	const struct glibc *glibc = (struct glibc *)allocator;
	uint64_t at = start - 2 * glibc->word;

	if (start % glibc->alignment || !chunk_holds(merged, start))
		return (struct chunk){ 0 };

	/* The top chunk may have shrunk since. */
	uint64_t size = glibc_size(glibc, at);
	uint64_t room = merged->start + merged->size - glibc->word - at;
	bool is_top = !glibc_heap_at(glibc, at + room + glibc->least);

	if (is_top && size > room && size <= UINT32_MAX)
		size = room;
	if (!fits(glibc, size, room))
		return (struct chunk){ 0 };

	struct chunk chunk = chunk_at(glibc, CHUNK_FREED, at, size);

	chunk.merged = true;
	return chunk;
}

static void glibc_free(struct allocator *allocator)
{
	struct glibc *glibc = (struct glibc *)allocator;

	array_each (heap, &glibc->heaps)
		array_fini(&heap->marks);
	array_fini(&glibc->heaps);
	array_fini(&glibc->arenas);
	map_fini(&glibc->listed, free);
	map_fini(&glibc->caches, NULL);
	free(glibc);
}

bool glibc_new(struct allocator **out, struct target *target,
	       const struct target_window *window, struct error *err)
{
	struct glibc *glibc = calloc(1, sizeof(*glibc));

	if (!glibc)
		return error_no_memory(err);
	glibc->word = target->arch->word_size;
	glibc->allocator = (struct allocator){
		.name = "glibc",
		.target = target,
		.window = window,
		.wiped = 4 * glibc->word,
		.find = find,
		.mapped = mapped,
		.former = former,
		.free = glibc_free,
	};

	bool ok = glibc_find_arenas(glibc) &&
		  (!glibc->arenas.count || glibc_read_lists(glibc));

	if (ok && glibc->arenas.count)
		*out = &glibc->allocator;
	else
		glibc_free(&glibc->allocator);
	return ok || error_no_memory(err);
}
