#include "heap/malloc/glibc.h"

#include "base/interrupt.h"
#include "heap/malloc/glibc_state.h"

enum { CHECKPOINT_SPACING = 1 << 14 };

static const struct chunk overhead = { .state = CHUNK_OVERHEAD };
static const struct chunk unknown = { .state = CHUNK_UNKNOWN };

static struct chunk chunk_at(const struct glibc *glibc, enum chunk_state state,
			     uint64_t at, uint64_t size)
{
	uint64_t word = glibc->word;

	/* A chunk in use also owns the first word of the next chunk. */
	return (struct chunk){
		.state = state,
		.start = at + 2 * word,
		.size = size - word,
		.slack = (size == glibc->min_size ? size - word
						  : glibc->alignment) -
			 1,
	};
}

/* On i386 the top chunk's size is not a multiple of the alignment. */
static bool is_valid_size(const struct glibc *glibc, uint64_t size,
			  uint64_t room)
{
	return size >= glibc->min_size && size <= room &&
	       (!(size & (glibc->alignment - 1)) || size == room);
}

/* When an arena moves on to a new heap, two fenceposts end the old one. */
static bool is_at_end(const struct glibc *glibc, const struct glibc_heap *heap,
		      uint64_t at)
{
	return heap->end - at < glibc->min_size + glibc->alignment;
}

static struct chunk report_damage(const struct glibc *glibc,
				  struct glibc_heap *heap, uint64_t at)
{
	if (!heap->damage || at < heap->damage) {
		heap->damage = at;
		warnings_add(glibc->allocator.target->warnings,
			     "the heap is damaged or missing after %#" PRIx64
			     ", so the blocks from there to %#" PRIx64
			     " may be live or freed",
			     at, heap->end);
	}
	return unknown;
}

/* The next chunk's header says whether the one at AT is free. */
static struct chunk classify(const struct glibc *glibc, struct glibc_heap *heap,
			     uint64_t at, uint64_t size)
{
	struct chunk chunk = chunk_at(glibc, CHUNK_FREED, at, size);
	uint64_t next = at + size;
	uint64_t size_field = 0;
	uint64_t prev_size = size;

	if (heap->end - next >= 2 * glibc->word) {
		bool read = allocator_word(&glibc->allocator,
					   next + glibc->word, &size_field) &&
			    allocator_word(&glibc->allocator, next, &prev_size);

		if (!read || size_field & GLIBC_MAPPED ||
		    (!is_at_end(glibc, heap, next) &&
		     !is_valid_size(glibc, size_field & ~(uint64_t)GLIBC_FLAGS,
				    heap->end - next)))
			return report_damage(glibc, heap, at);
	}
	chunk.merged = !(size_field & GLIBC_PREVIOUS_IN_USE);
	if (chunk.merged && prev_size != size)
		return report_damage(glibc, heap, at);
	if (chunk.merged || glibc_is_binned(glibc, at))
		return chunk;
	if (map_get(&glibc->tcaches, at))
		return overhead;
	chunk.maybe_cached = size > glibc->damaged_bin_size &&
			     size <= glibc->missing_bin_size;
	chunk.state = size <= glibc->damaged_bin_size || chunk.maybe_cached
			      ? CHUNK_UNKNOWN
			      : CHUNK_LIVE;
	return chunk;
}

/*
 * The fast path of walk. Skip the valid chunks from AT that are in the window
 * and end by STOP. *BEFORE becomes the last chunk skipped.
 */
static uint64_t skip_in_window(const struct glibc *glibc, uint64_t at,
			       uint64_t stop, uint64_t *before)
{
	const struct target_window window = *glibc->allocator.window;

	if (glibc->word != 8 || glibc->allocator.target->big_endian ||
	    window.size < 16)
		return at;
	while (at - window.address <= window.size - 16) {
		const uint8_t *header = window.bytes + (at - window.address);
		uint64_t size = bytes_load(header + 8, 8, false) &
				~(uint64_t)GLIBC_FLAGS;

		if (at >= stop || !is_valid_size(glibc, size, stop - at))
			break;
		*before = at;
		at += size;
	}
	return at;
}

/*
 * Find the chunk that holds ADDRESS. Data can look like a header, so the only
 * safe way is to walk forward from a known chunk.
 */
static struct chunk walk(struct glibc *glibc, struct glibc_heap *heap,
			 uint64_t address)
{
	uint64_t inside = address - glibc->word;
	uint64_t reached = heap->checkpoints.count
				   ? *array_last(&heap->checkpoints)
				   : heap->first;
	uint64_t at = heap->last_visited;
	uint64_t size;

	if (at > inside || at < reached) {
		const uint64_t *checkpoint =
			array_floor(&heap->checkpoints, inside);

		if (at > inside || (checkpoint && *checkpoint > at))
			at = checkpoint ? *checkpoint : heap->first;
	}
	for (uint64_t before = at;; before = at, at += size) {
		at = skip_in_window(glibc, at,
				    MIN(inside, reached + CHECKPOINT_SPACING),
				    &before);
		size = glibc_size(glibc, at);
		if (!is_valid_size(glibc, size, heap->end - at))
			return is_at_end(glibc, heap, at)
				       ? overhead
				       : report_damage(glibc, heap, before);
		if (at >= reached + CHECKPOINT_SPACING) {
			if (interrupt_pending)
				return unknown;

			/* If memory runs out, later walks are only longer. */
			(void)array_add(&heap->checkpoints, reached = at);
		}
		if (inside - at < size)
			break;
	}
	heap->last_visited = at;
	return classify(glibc, heap, at, size);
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
 * A walk in order needs no search: each chunk starts where the last one ended.
 */
static uint64_t step(struct allocator *allocator, uint64_t address,
		     struct chunk *out)
{
	struct glibc *glibc = (struct glibc *)allocator;
	struct glibc_heap *heap = glibc->step_heap;
	uint64_t at = address - glibc->word;
	uint64_t size = address == glibc->step_end && !heap->damage
				? glibc_size(glibc, at)
				: 0;

	if (size && is_valid_size(glibc, size, heap->end - at)) {
		*out = classify(glibc, heap, at, size);
	} else {
		heap = glibc->step_heap = glibc_heap_at(glibc, address);
		if (!heap)
			return 0;
		if (address < heap->first + glibc->word) {
			*out = overhead;
			return glibc->step_end = heap->first + glibc->word;
		}
		*out = heap->damage && at >= heap->damage
			       ? unknown
			       : walk(glibc, heap, address);
		at = heap->last_visited;
		size = glibc_size(glibc, at);
		if (out->state == CHUNK_UNKNOWN
			    ? !out->size
			    : address - glibc->word - at >= size)
			return heap->end;
	}
	heap->last_visited = at;
	glibc->step_end = at + size + glibc->word < heap->end
				  ? at + size + glibc->word
				  : 0;
	return glibc->step_end ?: heap->end;
}

/* Anything unusual ends the run, and is left to classify. */
static size_t step_live(struct allocator *allocator, uint64_t address,
			uint32_t *sizes, size_t room)
{
	enum { WORD = 8, AHEAD = 2048 };
	struct glibc *glibc = (struct glibc *)allocator;
	const struct target_window window = *allocator->window;
	struct glibc_heap *heap = glibc->step_heap;
	uint64_t cached_max =
		MAX(glibc->damaged_bin_size, glibc->missing_bin_size);
	uint64_t at = address - WORD;
	size_t count = 0;

	if (!address || address != glibc->step_end || heap->damage)
		return 0;

	uint64_t end =
		MIN(window.address + window.size, heap->end - glibc->min_size);
	uint64_t size = glibc_size(glibc, at);

	while (count < room && size > cached_max && size < TARGET_BLOCK_SIZE &&
	       is_valid_size(glibc, size, UINT64_MAX) &&
	       at + size + WORD + WORD <= end) {
		const uint8_t *next =
			window.bytes + (at + size - window.address);
		uint64_t field = bytes_load(next + WORD, WORD, false);
		uint64_t next_size = field & ~(uint64_t)GLIBC_FLAGS;

		__builtin_prefetch(next + AHEAD);
		if ((field & (GLIBC_MAPPED | GLIBC_PREVIOUS_IN_USE)) !=
			    GLIBC_PREVIOUS_IN_USE ||
		    !is_valid_size(glibc, next_size, heap->end - at - size) ||
		    glibc_is_binned(glibc, at) || map_get(&glibc->tcaches, at))
			break;
		sizes[count++] = size - WORD;
		heap->last_visited = at;
		at += size;
		size = next_size;
	}
	glibc->step_end = at + WORD;
	return count;
}

/*
 * An mmapped chunk's prev_size is its offset in the page, and its size counts
 * from there. Since 2.43, the size leaves out the mapping's last two words.
 */
static struct chunk find_mmapped(struct allocator *allocator, uint64_t page)
{
	const struct glibc *glibc = (struct glibc *)allocator;
	uint64_t header = 2 * glibc->word;
	uint64_t lead = glibc->alignment - header;
	uint64_t tail = glibc_has_fast_bins(glibc) ? 0 : header;
	uint64_t prev_size;
	uint64_t size_field;

	if (!allocator_word(allocator, page + lead, &prev_size) ||
	    prev_size != lead ||
	    !allocator_word(allocator, page + lead + glibc->word,
			    &size_field) ||
	    (lead + size_field + tail) % TARGET_BLOCK_SIZE != GLIBC_MAPPED)
		return (struct chunk){ 0 };

	uint64_t size = size_field - GLIBC_MAPPED + tail;

	if (size <= header ||
	    !allocator_word(allocator, page + lead + size - glibc->word,
			    &prev_size))
		return (struct chunk){ 0 };
	return (struct chunk){
		.state = glibc_is_binned(glibc, page + lead) ? CHUNK_FREED
							     : CHUNK_LIVE,
		.start = page + lead + header,
		.size = size - header,
		.slack = allocator->target->page_size + header + tail,
	};
}

/*
 * A merged block keeps its old header. The size there may include free
 * neighbours that followed the block.
 */
static struct chunk unmerge(struct allocator *allocator,
			    const struct chunk *merged, uint64_t start)
{
	const struct glibc *glibc = (struct glibc *)allocator;
	uint64_t at = start - 2 * glibc->word;

	if (start % glibc->alignment || !chunk_holds(merged, start))
		return (struct chunk){ 0 };

	/* The top chunk may have shrunk since. */
	uint64_t size = glibc_size(glibc, at);
	uint64_t room = merged->start + merged->size - glibc->word - at;
	bool is_top = !glibc_heap_at(glibc, at + room + glibc->min_size);

	if (is_top && size > room && size <= UINT32_MAX)
		size = room;
	if (!is_valid_size(glibc, size, room))
		return (struct chunk){ 0 };

	struct chunk chunk = chunk_at(glibc, CHUNK_FREED, at, size);

	chunk.merged = true;
	return chunk;
}

static void glibc_free(struct allocator *allocator)
{
	struct glibc *glibc = (struct glibc *)allocator;

	array_each (heap, &glibc->heaps)
		array_fini(&heap->checkpoints);
	array_fini(&glibc->heaps);
	array_fini(&glibc->arenas);
	map_fini(&glibc->binned, free);
	map_fini(&glibc->tcaches, NULL);
	free(glibc);
}

struct allocator *glibc_new(struct target *target,
			    const struct target_window *window)
{
	struct glibc *glibc = calloc(1, sizeof(*glibc));

	if (!no_memory_unless(glibc))
		return NULL;
	glibc->word = target->arch->word_size;
	glibc->allocator = (struct allocator){
		.name = "glibc",
		.target = target,
		.window = window,
		.overwritten_by_free = 4 * glibc->word,
		.find = find,
		.find_mmapped = find_mmapped,
		.unmerge = unmerge,
		.step = step,
		.step_live = glibc->word == 8 && !target->big_endian ? step_live
								     : NULL,
		.free = glibc_free,
	};
	glibc_find_arenas(glibc);
	if (!glibc->arenas.count) {
		glibc_free(&glibc->allocator);
		return NULL;
	}
	glibc_read_bins(glibc);
	return &glibc->allocator;
}
