#include "perf/record/aux_streams.h"

/* Where one struct aux_history is. */
struct source {
	const struct target *target; /* NULL for our own memory */
	uint64_t address;
	uint64_t size; /* of each of its two rings */
};

void aux_streams_fini(struct aux_streams *streams)
{
	array_each (stream, &streams->list) {
		text_fini(&stream->bytes);
		array_fini(&stream->marks);
	}
	array_fini(&streams->list);
}

struct aux_stream *aux_streams_add(struct aux_streams *streams, int tid)
{
	return array_add(&streams->list, (struct aux_stream){ .tid = tid })
		       ? array_last(&streams->list)
		       : NULL;
}

static bool fetch(const struct source *from, uint64_t offset, void *buffer,
		  size_t size, struct error *err)
{
	uint64_t address = from->address + offset;

	if (from->target)
		return from->target->memory->read(from->target->memory, address,
						  buffer, size) == size ||
		       error_set(err,
				 "the agent's trace is missing at %#" PRIx64,
				 address);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	memcpy(buffer, (void *)(uintptr_t)address, size);
	return true;
}

/*
 * Append the ring at OFFSET to OUT, oldest first. END bytes were ever written.
 */
static bool copy_ring(const struct source *from, uint64_t offset, uint64_t end,
		      struct text *out, struct error *err)
{
	char chunk[1 << 16];

	for (uint64_t at = end - MIN(end, from->size), part; at < end;
	     at += part) {
		uint64_t place = at % from->size;

		part = MIN(MIN(end - at, from->size - place), sizeof(chunk));
		if (!fetch(from, offset + place, chunk, part, err))
			return false;
		text_add_bytes(out, chunk, part);
	}
	return !out->failed || error_no_memory(err);
}

/*
 * RING is our copy, up to byte END. While we copied it, the writer went on to
 * byte BEGUN. Drop the oldest bytes, which it may have overwritten.
 */
static void drop_overwritten(struct text *ring, uint64_t size, uint64_t end,
			     uint64_t begun)
{
	uint64_t kept = MIN(ring->length, size - MIN(size, begun - end));

	if (kept)
		memmove(ring->data, ring->data + ring->length - kept, kept);
	ring->length = kept;
}

/* The coroutine that thread TID runs in VIEW, or 0. */
static uint64_t find_current(const struct view *view, int tid)
{
	if (!view->snapshot)
		return 0;
	array_each (scheduler, &view->snapshot->runtime.schedulers)
		if (scheduler->thread && scheduler->thread->tid == tid)
			return scheduler->current;
	return 0;
}

/*
 * The coroutine that ran before the FIRST mark, or all along if that is NULL.
 */
static uint64_t find_first_coroutine(struct view *view, int tid,
				     const struct aux_history_mark *first)
{
	/* A core may have been dumped after the history was last updated. */
	if (!first)
		return view->target->kind == TARGET_CORE
			       ? 0
			       : find_current(view, tid);

	const struct coro_extent *owner =
		snapshot_stack_owner(view->snapshot, first->sp, 1);

	return owner ? owner->coro->address : 0;
}

static void add_mark(struct aux_stream *stream, struct switch_mark mark)
{
	no_memory_unless(array_add(&stream->marks, mark));
}

static void add_marks(struct aux_stream *stream, struct view *view,
		      const struct aux_history *history,
		      const struct text *ring)
{
	const struct aux_history_mark *marks = (const void *)ring->data;
	size_t count = ring->length / sizeof(*marks);
	struct switch_mark last = { 0 };

	if (!count || marks->number == 1)
		last.coroutine = find_first_coroutine(view, stream->tid,
						      count ? marks : NULL);
	add_mark(stream, last);
	for (size_t i = 0; i < count; i++) {
		last = (struct switch_mark){ marks[i].time, marks[i].number,
					     marks[i].next };
		add_mark(stream, last);
	}

	/* A jump in the numbers shows that the last marks were lost. */
	if (history->switches > last.number)
		add_mark(stream,
			 (struct switch_mark){ UINT64_MAX, UINT64_MAX, 0 });
}

/* The collector may still be writing, so read the header before and after. */
static bool copy_history(struct aux_streams *streams, const struct source *from,
			 struct view *view, struct error *err)
{
	const size_t unit = sizeof(struct aux_history_mark);
	AUTO_TEXT struct text marks = { 0 };
	struct aux_history history;
	struct aux_history later;

	if (!fetch(from, 0, &history, sizeof(history), err))
		return false;
	if (!history.tid)
		return true;
	if (history.tid > INT32_MAX || history.written > INT64_MAX)
		return error_set(err, "the agent's trace is damaged");

	struct aux_stream *stream = aux_streams_add(streams, (int)history.tid);

	if (!stream)
		return error_no_memory(err);
	if (!copy_ring(from, sizeof(history), history.written, &stream->bytes,
		       err) ||
	    !copy_ring(from, sizeof(history) + from->size,
		       history.mark_count * unit, &marks, err) ||
	    !fetch(from, 0, &later, sizeof(later), err))
		return false;
	drop_overwritten(&stream->bytes, from->size, history.written,
			 later.begun);
	drop_overwritten(&marks, from->size, history.mark_count * unit,
			 (later.mark_count + 1) * unit);
	stream->overwritten = history.written - stream->bytes.length;
	if (history.is_marked)
		add_marks(stream, view, &history, &marks);
	return true;
}

bool aux_streams_copy(struct aux_streams *streams, const struct table *table,
		      struct view *view, bool in_our_memory, struct error *err)
{
	for (size_t i = 0; i < table->aux_history_count; i++) {
		struct source from = { in_our_memory ? NULL : view->target,
				       aux_history_address(table, i),
				       table->aux_history_size };

		if (!copy_history(streams, &from, view, err))
			return false;
	}
	return true;
}

void aux_streams_confirm(struct aux_streams *streams, const struct view *later)
{
	array_each (stream, &streams->list) {
		struct switch_mark *only = stream->marks.items;

		if (stream->marks.count == 1 &&
		    only->coroutine != find_current(later, stream->tid))
			only->coroutine = 0;
	}
}

const struct switch_mark *stream_mark_at(const struct aux_stream *stream,
					 uint64_t time)
{
	const struct switch_mark *mark = array_floor(&stream->marks, time);

	return mark && (mark == array_last(&stream->marks) ||
			mark[1].number == mark->number + 1)
		       ? mark
		       : NULL;
}

uint64_t stream_coroutine_after(const struct aux_stream *stream,
				uint64_t number)
{
	size_t low = 0;

	for (size_t high = stream->marks.count; low < high;) {
		size_t middle = (low + high) / 2;
		const struct switch_mark *mark = &stream->marks.items[middle];

		if (mark->number == number)
			return mark->coroutine;
		if (mark->number < number)
			low = middle + 1;
		else
			high = middle;
	}
	return 0;
}

size_t stream_bytes_before_gap(const struct aux_stream *stream, size_t offset)
{
	const char *from = text_string(&stream->bytes) + offset;
	size_t size = stream->bytes.length - offset;
	const char *gap =
		memmem(from, size, AUX_HISTORY_GAP, AUX_HISTORY_GAP_SIZE);

	return gap ? (size_t)(gap - from) : size;
}
