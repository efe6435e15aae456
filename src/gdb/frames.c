#include "gdb/frames.h"

#include "commands/coro/frames.h"
#include "commands/coro/recursion.h"
#include "gdb/files.h"
#include "gdb/gdb.h"
#include "gdb/markers.h"

enum {
	/* GDB may show many inlined calls and tail calls for one frame. */
	LEVELS_PER_FRAME = 16,
	LEVELS_EXTRA = 64,
};

static bool read_pcs(struct gdb_frames *frames, size_t limit, struct error *err)
{
	AUTO_TEXT struct text listing = { 0 };

	if (!gdb_capture(
		    &listing, err,
		    "with backtrace limit %#zx -- with print address on -- "
		    "backtrace -no-filters -frame-arguments presence "
		    "-frame-info location-and-address",
		    limit))
		return false;
	for (char *rest = listing.data, *line; (line = gdb_next_line(&rest));) {
		char *end;

		if (*line != '#' ||
		    strtoul(line + 1, &end, 10) != frames->pcs.count)
			continue;
		if (!array_add(&frames->pcs, strtoull(end, NULL, 16)))
			return error_no_memory(err);
	}
	return true;
}

/* The first level from FROM on that has PC, or the number of levels. */
static size_t find_level(const struct gdb_frames *frames, size_t from,
			 uint64_t pc)
{
	while (from < frames->pcs.count && frames->pcs.items[from] != pc)
		from++;
	return from;
}

/* Whether GDB has every frame of TRACE. Set *END to the level after them. */
static bool match_trace(const struct gdb_frames *frames,
			const struct trace *trace, size_t skip, size_t *end)
{
	*end = frames->first;
	for (size_t i = skip; i < trace->frames.count; i++) {
		struct site *site = trace->frames.items[i].site;

		if (site->rules.signal_frame)
			continue;
		*end = find_level(frames, *end, site->pc) + 1;
		if (*end > frames->pcs.count)
			return false;

		/* Skip only its inlined calls: recursion repeats a pc too. */
		const struct source_places *places = site_places(site);

		for (size_t n = 1; places && n < places->list.count &&
				   *end < frames->pcs.count &&
				   frames->pcs.items[*end] == site->pc;
		     n++)
			++*end;
	}
	return true;
}

/*
 * Return where the coroutine's levels end, given the level of the ENTRY marker.
 * With LTO, a finished coroutine's only frame may be inlined into its creator.
 * GDB then has extra levels, for outer functions that we do not show.
 */
static size_t find_end(const struct gdb_frames *frames,
		       const struct switch_plan *plan, size_t entry)
{
	const struct trace *trace = plan->trace;
	size_t end;

	if (trace->frames.count == 1 && !trace->frames.items[0].cfa &&
	    match_trace(frames, trace, 0, &end) && end < entry)
		return end;
	return entry;
}

/* Fail with the likely reason why GDB's backtrace differs from TRACE. */
static bool explain_mismatch(const struct trace *trace, struct error *err)
{
	CLEANUP(gdb_files_fini) struct gdb_files files = { 0 };

	if (!gdb_files_init(&files, err))
		return false;
	array_each (frame, &trace->frames) {
		const struct module *module = frame->site->module;
		bool loaded = !module;

		array_each (file, &files.list)
			loaded = loaded || (file->text >= module->start &&
					    file->text < module->end);
		if (!loaded)
			return error_set(err,
					 "GDB has not loaded %s; `set "
					 "solib-search-path` to a copy of it",
					 module->path);
	}
	return error_set(err, "GDB does not find the same frames");
}

bool gdb_frames_init(struct gdb_frames *frames, const struct target *target,
		     const struct switch_plan *plan, struct error *err)
{
	const struct trace *trace = plan->trace;

	*frames = (struct gdb_frames){ 0 };
	if (!read_pcs(frames,
		      trace->frames.count * LEVELS_PER_FRAME + LEVELS_EXTRA,
		      err))
		return false;
	if (frames->pcs.count <= 1 && find_level(frames, 0, 0) == 0)
		return error_set(err,
				 "GDB cannot read the registers of this %s "
				 "target; try gdb-multiarch, or a later GDB",
				 target->arch->name);
	if (plan->parked)
		frames->first =
			find_level(frames, 0,
				   gdb_marker_pc(target, MARKER_BRIDGE)) +
			1;

	size_t entry = find_level(frames, frames->first,
				  gdb_marker_pc(target, MARKER_ENTRY));

	if (entry < frames->pcs.count) {
		frames->end = find_end(frames, plan, entry);
		return true;
	}

	/* In the middle of a switch, our first frame is GDB's frame #0. */
	size_t skip = plan->parked && trace->frames.items[0].site->exact;

	if (frames->first < frames->pcs.count &&
	    match_trace(frames, trace, skip, &frames->end))
		return true;
	return explain_mismatch(trace, err);
}

void gdb_frames_fini(struct gdb_frames *frames)
{
	array_fini(&frames->pcs);
}

/* Add TEXT to OUT with control characters escaped. True if it had any. */
static bool escape_lines(struct text *text, struct text *out)
{
	size_t expected = out->length + text->length;

	if (text->length)
		text_add_printable_lines(out, text->data);
	return out->length != expected;
}

/* `backtrace` has no range, but it has "the last N" and a limit. */
static bool print_levels(size_t first, size_t end, bool full,
			 struct text *capture, struct error *err)
{
	AUTO_TEXT struct text command = { 0 };
	AUTO_TEXT struct text raw = { 0 };
	AUTO_TEXT struct text safe = { 0 };

	if (first == end)
		return true;
	text_printf(
		&command,
		"with backtrace limit %#zx -- backtrace -no-filters %s-%#zx",
		end, full ? "-full " : "", end - first);
	if (command.failed)
		return error_no_memory(err);
	if (!gdb_capture(&raw, err, "%s", command.data))
		return false;

	/*
	 * GDB does not escape names. If that is safe, let it print in colour.
	 */
	bool had_controls = escape_lines(&raw, capture ?: &safe);

	if (capture)
		return true;
	return had_controls ? gdb_print(text_string(&safe), safe.length, err)
			    : gdb_execute(err, "%s", command.data);
}

static bool print_repeats(size_t first, struct fold fold, struct text *capture,
			  struct error *err)
{
	AUTO_TEXT struct text line = { 0 };

	frames_write_repeats(first, first + fold.size - 1, fold.repeats,
			     capture ?: &line);
	return capture || gdb_print(text_string(&line), line.length, err);
}

bool gdb_frames_print(const struct gdb_frames *frames,
		      const struct frame_request *request, struct text *capture,
		      struct error *err)
{
	struct frame_range range =
		frames_select(frames->end - frames->first, request->count);
	size_t unprinted = frames->first + range.first;
	size_t end = frames->first + range.end;

	/* Fold repeated frames, unless the user asked for a count. */
	for (size_t level = unprinted; level < end && !request->count;) {
		struct fold fold = fold_next(frames->pcs.items + level,
					     end - level, sizeof(uint64_t));
		size_t next = level + fold.size * (fold.repeats + 1);

		if (fold.repeats) {
			if (!print_levels(unprinted, level + fold.size,
					  request->full, capture, err) ||
			    !print_repeats(level, fold, capture, err))
				return false;
			unprinted = next;
		}
		level = next;
	}
	return print_levels(unprinted, end, request->full, capture, err);
}
