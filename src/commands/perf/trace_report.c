#include "commands/perf/trace_report.h"

#include "output/columns.h"

enum {
	LINES_PER_TREE = 200,
	INDENT_MAX = 40,
};

/*
 * The rows of one thread: its last slices, and the gaps among them. A struct
 * slice, with its calls, has all that a row shows.
 */
struct thread_rows {
	int tid;
	const struct slice *first, *end;
	size_t hidden; /* earlier slices, which --limit leaves out */
};

/* Move ROWS, which starts zeroed, to the next thread. False at the end. */
static bool next_thread(const struct trace_report *report,
			struct thread_rows *rows)
{
	const struct slice *all = report->flow.slices.items;
	const struct slice *first = rows->end ?: all;
	size_t left = report->flow.slices.count - (first - all);
	uint64_t count = 0;

	if (!first || !left)
		return false;
	*rows = (struct thread_rows){ first->tid, first, first, 0 };
	for (; left && rows->end->tid == rows->tid; left--)
		count += !(rows->end++)->gap;
	for (; count - rows->hidden > report->limit; rows->first++)
		rows->hidden += !rows->first->gap;
	return true;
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

static void write_order(const struct thread_rows *rows, struct text *out)
{
	AUTO_TEXT struct text cells = { 0 };
	size_t number = rows->hidden;

	text_printf(out, "\nThread %d ran, in this order:\n", rows->tid);
	text_add(&cells, "slice\tinstructions\tcoroutine\n");
	if (rows->hidden)
		text_printf(&cells, "\t\t%zu earlier; see --limit\n",
			    rows->hidden);
	for (const struct slice *slice = rows->first; slice < rows->end;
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

/* The size of the subtree of the first of COUNT CALLS, with that call. */
static size_t subtree_size(const struct call *calls, size_t count)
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

/* Consecutive calls with equal subtrees are written once. */
static void write_calls(const struct call *calls, size_t count, uint64_t depth,
			size_t *lines_left, struct text *out)
{
	while (count && *lines_left) {
		size_t size = subtree_size(calls, count);
		size_t taken = size;
		size_t times = 1;

		for (; taken < count &&
		       subtree_size(calls + taken, count - taken) == size &&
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

static bool write_thread(const struct trace_report *report,
			 const struct thread_rows *rows, struct error *err)
{
	struct text *out = report->request->text;
	size_t number = rows->hidden;

	write_order(rows, out);
	for (const struct slice *slice = rows->first;
	     report->depth && slice < rows->end; slice++) {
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

static void emit_slice(const struct slice *slice, const struct call *calls,
		       uint64_t depth, struct emitter *to)
{
	emit_object(to, NULL);
	emit_known_address(to, "coroutine", slice->coroutine);
	emit_string(to, "start", slice->lifetime->start);
	emit_integer(to, "tid", slice->tid);
	emit_integer(to, "instructions", slice->instructions);
	emit_array(to, "calls");
	for (size_t i = 0; i < slice->call_count; i++)
		if (!calls[i].resumed && calls[i].depth < depth)
			emit_string(to, NULL, calls[i].function->name);
	emit_end(to);
	emit_array(to, "tree");
	for (size_t i = 0; i < slice->call_count; i++) {
		if (calls[i].depth >= depth)
			continue;
		emit_object(to, NULL);
		emit_string(to, "function", calls[i].function->name);
		emit_integer(to, "depth", calls[i].depth);
		emit_integer(to, "instructions", calls[i].instructions);
		emit_bool(to, "resumed", calls[i].resumed);
		emit_bool(to, "jumped", calls[i].jumped);
		emit_end(to);
	}
	emit_end(to);
	emit_end(to);
}

static void emit_gap(const struct slice *gap, size_t before, struct emitter *to)
{
	emit_object(to, NULL);
	emit_integer(to, "before", before);
	emit_integer(to, "tid", gap->tid);
	emit_known_integer(to, "bytes", gap->lost);
	emit_string(to, "cause", gap->gap);
	emit_end(to);
}

/* JSON has two lists. A gap gives the index of the slice that follows it. */
static bool emit_list(const struct trace_report *report, bool gaps,
		      struct emitter *to, struct error *err)
{
	size_t index = 0;

	emit_array(to, gaps ? "gaps" : "slices");
	for (struct thread_rows rows = { 0 }; next_thread(report, &rows);)
		for (const struct slice *slice = rows.first; slice < rows.end;
		     slice++) {
			if (gaps && slice->gap)
				emit_gap(slice, index, to);
			if (!gaps && !slice->gap)
				emit_slice(slice,
					   calls_of(&report->flow, slice),
					   report->depth, to);
			index += !slice->gap;
			if (!output_flow(&report->request->output, err))
				return false;
		}
	emit_end(to);
	return true;
}

bool trace_report_answer(const struct trace_report *report, struct error *err)
{
	bool is_pt = report->capture.source == SOURCE_PT;
	struct request *request = report->request;
	struct emitter *to = request->emitter;
	struct thread_rows rows = { 0 };
	uint64_t instructions = 0;
	size_t count = 0;

	array_each (slice, &report->flow.slices) {
		instructions += slice->instructions;
		count += !slice->gap;
	}
	if (to) {
		size_t kept = count;

		while (next_thread(report, &rows))
			kept -= rows.hidden;
		limit_note(&request->limits, "slices", count, kept);
		emit_string(to, "source", is_pt ? "pt" : "step");
		emit_integer(to, "instructions", instructions);
		return emit_list(report, false, to, err) &&
		       emit_list(report, true, to, err);
	}
	pmu_write_number(instructions, request->text);
	text_printf(request->text, " instruction%s in %zu slice%s, from %s.\n",
		    plural(instructions), count, plural(count),
		    is_pt ? "Intel PT" : "stepping");
	while (next_thread(report, &rows))
		if (!write_thread(report, &rows, err))
			return false;
	return true;
}
