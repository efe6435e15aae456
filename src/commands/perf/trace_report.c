#include "commands/perf/trace_report.h"

#include "output/columns.h"

#include <assert.h>

enum {
	LINES_PER_TREE = 200,
	INDENT_MAX = 40,
};

/* The slices of one thread, with its gaps, of which the last are shown. */
struct range {
	const struct slice *first, *shown, *end;
	size_t hidden;
};

static struct range range_from(const struct trace_report *report, size_t index)
{
	const struct slice *first = &report->flow.slices.items[index];
	struct range range = { first, first, first, 0 };
	uint64_t count = 0;

	assert(first);
	for (size_t left = report->flow.slices.count - index;
	     left && range.end->tid == first->tid; left--)
		count += !(range.end++)->gap;
	for (; count - range.hidden > report->limit; range.shown++)
		range.hidden += !range.shown->gap;
	return range;
}

static const struct call *calls_of(const struct flow *flow,
				   const struct slice *slice)
{
	return slice->call_count ? &flow->calls.items[slice->first_call] : NULL;
}

static void write_gap(const struct slice *gap, struct text *out)
{
	text_add(out, "\t\t[a gap");
	if (gap->lost) {
		text_add(out, " of ");
		pmu_write_number(gap->lost, out);
		text_printf(out, " byte%s", plural(gap->lost));
	}
	text_printf(out, ": %s]\n", gap->gap);
}

static void write_order(const struct range *range, struct text *out)
{
	AUTO_TEXT struct text cells = { 0 };
	size_t number = range->hidden;

	text_printf(out, "\nThread %d ran, in this order:\n",
		    range->first->tid);
	text_add(&cells, "slice\tinstructions\tcoroutine\n");
	if (range->hidden)
		text_printf(&cells, "\t\t%zu earlier; see --limit\n",
			    range->hidden);
	for (const struct slice *slice = range->shown; slice < range->end;
	     slice++) {
		if (slice->gap) {
			write_gap(slice, &cells);
			continue;
		}
		text_printf(&cells, "%zu\t", ++number);
		pmu_write_number(slice->instructions, &cells);
		text_add(&cells, "\t");
		flow_write_coroutine(slice, &cells);
		text_add(&cells, "\n");
	}
	columns_write(&cells, out);
}

/* How many of the COUNT CALLS are the first and its callees. */
static size_t extent(const struct call *calls, size_t count)
{
	size_t size = 1;

	while (size < count && calls[size].depth > calls->depth)
		size++;
	return size;
}

static bool is_same_tree(const struct call *a, const struct call *b,
			 size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (a[i].function != b[i].function ||
		    a[i].depth != b[i].depth ||
		    a[i].instructions != b[i].instructions ||
		    a[i].resumed != b[i].resumed)
			return false;
	return true;
}

static void write_call(const struct call *call, size_t times, struct text *out)
{
	pmu_write_number(call->instructions, out);
	text_printf(out, "\t%*s",
		    2 * (call->depth < INDENT_MAX ? call->depth : INDENT_MAX),
		    "");
	if (call->depth > INDENT_MAX)
		text_printf(out, "[%u] ", call->depth);
	text_add(out, call->resumed ? "... " : call->jumped ? "-> " : "");
	text_add_printable(out, call->function->name);
	if (times > 1)
		text_printf(out, ", %zu times", times);
	text_add(out, "\n");
}

/* Equal calls in a row are written once. */
static void write_calls(const struct call *calls, size_t count, uint64_t depth,
			size_t *lines_left, struct text *out)
{
	while (count && *lines_left) {
		size_t size = extent(calls, count);
		size_t taken = size;
		size_t times = 1;

		for (; taken < count &&
		       extent(calls + taken, count - taken) == size &&
		       is_same_tree(calls, calls + taken, size);
		     times++)
			taken += size;
		if (!--*lines_left) {
			text_add(out,
				 "\tand more; see --depth, or use --json\n");
			return;
		}
		write_call(calls, times, out);
		if (depth > 1)
			write_calls(calls + 1, size - 1, depth - 1, lines_left,
				    out);
		calls += taken;
		count -= taken;
	}
}

static bool write_range(const struct trace_report *report,
			const struct range *range, struct error *err)
{
	struct text *out = report->request->text;
	size_t number = range->hidden;

	write_order(range, out);
	for (const struct slice *slice = range->shown;
	     report->depth && slice < range->end; slice++) {
		AUTO_TEXT struct text cells = { 0 };
		size_t lines_left = LINES_PER_TREE;

		if (slice->gap)
			continue;
		text_printf(out, "\nSlice %zu, ", ++number);
		flow_write_coroutine(slice, out);
		text_add(out, ":\n");
		write_calls(calls_of(&report->flow, slice), slice->call_count,
			    report->depth, &lines_left, &cells);
		columns_write(&cells, out);
		if (!output_flow(&report->request->output, err))
			return false;
	}
	return true;
}

static void emit_slice(const struct trace_report *report,
		       const struct slice *slice)
{
	const struct call *calls = calls_of(&report->flow, slice);
	struct emitter *to = report->request->emitter;

	emit_object(to, NULL);
	emit_known(to, "coroutine", EMIT_ADDRESS, slice->coroutine);
	emit_string(to, "start", slice->lifetime->start);
	emit(to, "tid", EMIT_INTEGER, slice->tid);
	emit(to, "instructions", EMIT_INTEGER, slice->instructions);
	emit_array(to, "calls");
	for (size_t i = 0; i < slice->call_count; i++)
		if (!calls[i].resumed && calls[i].depth < report->depth)
			emit_string(to, NULL, calls[i].function->name);
	emit_end(to);
	emit_array(to, "tree");
	for (size_t i = 0; i < slice->call_count; i++) {
		if (calls[i].depth >= report->depth)
			continue;
		emit_object(to, NULL);
		emit_string(to, "function", calls[i].function->name);
		emit(to, "depth", EMIT_INTEGER, calls[i].depth);
		emit(to, "instructions", EMIT_INTEGER, calls[i].instructions);
		emit(to, "resumed", EMIT_BOOL, calls[i].resumed);
		emit(to, "jumped", EMIT_BOOL, calls[i].jumped);
		emit_end(to);
	}
	emit_end(to);
	emit_end(to);
}

static void emit_gap(struct emitter *to, const struct slice *gap, size_t before)
{
	emit_object(to, NULL);
	emit(to, "before", EMIT_INTEGER, before);
	emit(to, "tid", EMIT_INTEGER, gap->tid);
	emit_known(to, "bytes", EMIT_INTEGER, gap->lost);
	emit_string(to, "cause", gap->gap);
	emit_end(to);
}

/* Either the GAPS or the other slices. */
static bool emit_list(const struct trace_report *report, bool gaps,
		      struct error *err)
{
	struct emitter *to = report->request->emitter;
	struct range range = { 0 };
	size_t index = 0;

	emit_array(to, gaps ? "gaps" : "slices");
	array_each (slice, &report->flow.slices) {
		if (!range.end || slice == range.end)
			range = range_from(report,
					   slice - report->flow.slices.items);
		if (slice < range.shown)
			continue;
		if (gaps && slice->gap)
			emit_gap(to, slice, index);
		if (!gaps && !slice->gap)
			emit_slice(report, slice);
		index += !slice->gap;
		if (!output_flow(&report->request->output, err))
			return false;
	}
	emit_end(to);
	return true;
}

/* The limit holds for each thread. */
static size_t count_hidden(const struct trace_report *report)
{
	size_t hidden = 0;

	for (size_t at = 0; at < report->flow.slices.count;) {
		struct range range = range_from(report, at);

		hidden += range.hidden;
		at += range.end - range.first;
	}
	return hidden;
}

bool trace_report_answer(const struct trace_report *report, struct error *err)
{
	const char *source = capture_source_name(&report->capture);
	struct request *request = report->request;
	uint64_t instructions = 0;
	size_t count = 0;

	array_each (slice, &report->flow.slices) {
		instructions += slice->instructions;
		count += !slice->gap;
	}
	if (request->emitter) {
		limit_note(&request->limits, "slices", count,
			   count - count_hidden(report));
		emit_string(request->emitter, "source", source);
		emit(request->emitter, "instructions", EMIT_INTEGER,
		     instructions);
		return emit_list(report, false, err) &&
		       emit_list(report, true, err);
	}
	pmu_write_number(instructions, request->text);
	text_printf(request->text, " instruction%s in %zu slice%s, from %s.\n",
		    plural(instructions), count, plural(count),
		    report->capture.source == SOURCE_PT ? "Intel PT"
							: "stepping");
	for (size_t at = 0; at < report->flow.slices.count;) {
		struct range range = range_from(report, at);

		if (!write_range(report, &range, err))
			return false;
		at += range.end - range.first;
	}
	return true;
}
