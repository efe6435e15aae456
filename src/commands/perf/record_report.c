#include "commands/perf/record_report.h"

#include "commands/coro/describe.h"
#include "commands/coro/frames.h"
#include "output/columns.h"

#include <inttypes.h>

void record_report_fini(struct record_report *report)
{
	symbolizer_fini(&report->symbolizer);
	recorder_fini(&report->recorder);
	events_fini(&report->events);
}

bool record_report_prepare(struct record_report *report, struct error *err)
{
	struct recorder *recorder = &report->recorder;
	struct warnings *warnings = &report->request->warnings;

	if (!symbolizer_fill(&report->symbolizer, recorder, report->table, err))
		return false;
	seen_coroutines_rank(&recorder->seen);

	pmu_warn(report->request, report->table);
	if (recorder->truncated_count)
		warnings_add(
			warnings,
			"%" PRIu64 " of %" PRIu64
			" stacks end early, under \"[truncated]\": deeper "
			"than --stack-size, or in code without unwind rules",
			recorder->truncated_count, recorder->sample_count);
	if (recorder->processes.count > RECORDER_PROCESSES_MAX)
		warnings_add_damage(
			warnings,
			"only the first %d of %zu processes have their "
			"stacks unwound",
			RECORDER_PROCESSES_MAX, recorder->processes.count);
	if (report->view->target && !report->view->snapshot)
		warnings_add_damage(warnings,
				    "there are no samples by coroutine: %s",
				    report->view->why_not.text);
	return true;
}

struct function {
	struct function *next; /* with the same hash */
	const struct profile_frame *frame;
	const struct profile_stack *last; /* so that recursion counts once */
	uint64_t self, total;
	char name[];
};

struct functions {
	ARRAY(void *) list;
	struct map by_hash, by_frame;
};

static void functions_fini(struct functions *functions)
{
	array_each (function, &functions->list)
		free(*function);
	array_fini(&functions->list);
	map_fini(&functions->by_hash, NULL);
	map_fini(&functions->by_frame, NULL);
}

static struct function *function_named(struct functions *functions,
				       const struct profile_frame *frame)
{
	AUTO_TEXT struct text name = { 0 };
	uint64_t hash = 0;

	profile_write_name(frame, &name);
	for (size_t i = 0; i < name.length; i++)
		hash = hash_mix(hash + (uint8_t)name.data[i]);

	struct function *first = map_get(&functions->by_hash, hash);

	for (struct function *at = first; at; at = at->next)
		if (string_is(at->name, text_string(&name)) &&
		    at->frame->module == frame->module)
			return at;

	struct function *added = calloc(1, sizeof(*added) + name.length + 1);

	if (name.failed || !added || !array_add(&functions->list, added)) {
		free(added);
		return NULL;
	}
	added->next = first;
	added->frame = frame;
	memcpy(added->name, text_string(&name), name.length);
	return map_put(&functions->by_hash, hash, added) ? added : NULL;
}

static bool add_stack(struct functions *functions,
		      const struct profile_stack *stack)
{
	for (size_t i = 0; i < stack->depth; i++) {
		uintptr_t key = (uintptr_t)stack->frames[i];
		struct function *function = map_get(&functions->by_frame, key);

		if (!function)
			function = function_named(functions, stack->frames[i]);
		if (!function || !map_put(&functions->by_frame, key, function))
			return false;
		function->self += i ? 0 : stack->count;
		function->total += function->last == stack ? 0 : stack->count;
		function->last = stack;
	}
	return true;
}

static int hottest_first(const void *left, const void *right)
{
	const struct function *a = *(const struct function *const *)left;
	const struct function *b = *(const struct function *const *)right;

	if (a->self != b->self)
		return COMPARE(b->self, a->self);
	return a->total != b->total ? COMPARE(b->total, a->total)
				    : strcmp(a->name, b->name);
}

static void write_share(uint64_t part, uint64_t whole, struct text *out)
{
	text_add_real(out, "%.1f%%\t", 100.0 * (double)part / (double)whole);
}

static bool write_functions(const struct record_report *report, unsigned kind,
			    struct text *out)
{
	const struct profile *profile = &report->symbolizer.profile;
	CLEANUP(functions_fini) struct functions functions = { 0 };
	AUTO_TEXT struct text cells = { 0 };
	uint64_t total = 0;

	array_each (item, &profile->stacks) {
		const struct profile_stack *stack = *item;

		if (stack->kind == kind && !add_stack(&functions, stack))
			return false;
		total += stack->kind == kind ? stack->count : 0;
	}
	array_sort(&functions.list, hottest_first);
	text_add(out, "\n");
	text_add_printable(out, profile->kinds[kind].name);
	text_printf(out, ": %" PRIu64 " sample%s\n", total, plural(total));
	if (total)
		text_add(&cells, "self\ttotal\tsamples\tfunction\n");
	for (size_t i = 0; i < functions.list.count && i < report->limit; i++) {
		const struct function *function = functions.list.items[i];
		const struct profile_frame *frame = function->frame;

		write_share(function->self, total, &cells);
		write_share(function->total, total, &cells);
		pmu_write_number(function->self, &cells);
		text_printf(&cells, "\t%s", function->name);
		if (frame->function && (frame->file || frame->module)) {
			text_add(&cells, frame->file ? " in " : " from ");
			text_add_printable(
				&cells,
				path_name(frame->file ?: frame->module));
		}
		text_add(&cells, "\n");
	}
	if (functions.list.count > report->limit)
		text_printf(&cells, "\t\t\t%" PRIu64 " more; see --limit\n",
			    functions.list.count - report->limit);
	columns_write(&cells, out);
	return true;
}

static struct identity identity_of(const struct record_report *report,
				   const struct recorded_coroutine *coroutine)
{
	return coroutine->ended ? (struct identity){ 0 }
				: view_identity(report->view, coroutine->kind,
						coroutine->shape.start,
						coroutine->shape.arg);
}

static void write_coroutines(const struct record_report *report,
			     struct text *out)
{
	const struct recorder *recorder = &report->recorder;
	AUTO_TEXT struct text cells = { 0 };
	size_t count = recorder->seen.list.count;

	if (!count)
		return;
	text_add(&cells, "share\tsamples\tcoroutine\n");
	for (size_t i = 0; i < count && i < report->limit; i++) {
		const struct recorded_coroutine *coroutine =
			recorder->seen.list.items[i];

		write_share(coroutine->samples, recorder->sample_count, &cells);
		pmu_write_number(coroutine->samples, &cells);
		text_printf(&cells, "\t%#" PRIx64 " ",
			    coroutine->shape.address);
		pmu_write_start(report->view, coroutine->kind,
				coroutine->shape.start, &cells);
		describe_identity(identity_of(report, coroutine), &cells);
		text_add(&cells, coroutine->ended ? ", ended\n" : "\n");
	}
	if (count > report->limit)
		text_printf(&cells, "\t\t%" PRIu64 " more; see --limit\n",
			    count - report->limit);
	text_add(out, "\n");
	columns_write(&cells, out);
}

void record_report_write_heading(const struct record_report *report)
{
	struct text *out = report->request->text;
	uint64_t count = report->recorder.sample_count;

	text_printf(out, "%" PRIu64 " sample%s in ", count, plural(count));
	text_add_real(out, "%.2f s", (double)report->table->elapsed_ns / 1e9);
	text_printf(out, "; %" PRIu64 " lost.\n", report->table->lost);
}

static bool write_text(const struct record_report *report, struct text *out)
{
	record_report_write_heading(report);
	write_coroutines(report, out);
	for (unsigned kind = 0; kind < report->symbolizer.profile.kind_count;
	     kind++)
		if (!write_functions(report, kind, out))
			return false;
	return true;
}

static void emit_coroutine(const struct record_report *report,
			   const struct recorded_coroutine *coroutine)
{
	struct emitter *to = report->request->emitter;
	const struct shape *shape = &coroutine->shape;

	emit_object(to, NULL);
	emit(to, "address", EMIT_ADDRESS, shape->address);
	emit(to, "samples", EMIT_INTEGER, coroutine->samples);
	emit(to, "tid", EMIT_INTEGER, coroutine->tid);
	emit_string(to, "kind", coro_kind_name(coroutine->kind));
	emit_string(to, "start", pmu_start_name(report->view, shape->start));
	emit(to, "arg", shape->start ? EMIT_ADDRESS : EMIT_NULL, shape->arg);
	describe_emit_identity(identity_of(report, coroutine), to);
	emit(to, "ended", EMIT_BOOL, coroutine->ended);
	emit_end(to);
}

bool record_report_answer(struct record_report *report, struct error *err)
{
	const struct profile *profile = &report->symbolizer.profile;
	const struct recorder *recorder = &report->recorder;
	struct request *request = report->request;
	struct emitter *to = request->emitter;

	if (!to)
		return write_text(report, request->text) ||
		       error_no_memory(err);

	size_t coroutines = limit_cut(&request->limits, "coroutines",
				      recorder->seen.list.count, report->limit);
	size_t stacks = limit_cut(&request->limits, "stacks",
				  profile->stacks.count, report->limit);

	emit(to, "samples", EMIT_INTEGER, recorder->sample_count);
	emit(to, "lost", EMIT_INTEGER, report->table->lost);
	emit(to, "duration_us", EMIT_INTEGER, report->table->elapsed_ns / 1000);
	emit_array(to, "events");
	for (size_t i = 0; i < report->table->event_count; i++) {
		emit_object(to, NULL);
		pmu_emit_event(&report->table->events[i], &report->events, to);
		emit_end(to);
	}
	emit_end(to);
	emit_array(to, "coroutines");
	for (size_t i = 0; i < coroutines; i++)
		emit_coroutine(report, recorder->seen.list.items[i]);
	emit_end(to);
	emit_array(to, "stacks");
	for (size_t i = 0; i < stacks; i++) {
		const struct profile_stack *stack = profile->stacks.items[i];

		emit_object(to, NULL);
		emit_string(to, "event", profile->kinds[stack->kind].name);
		emit(to, "count", EMIT_INTEGER, stack->count);
		emit(to, "weight", EMIT_INTEGER, stack->weight);
		frames_emit_list(stack->frames, stack->depth, to);
		emit_end(to);
		if (!output_flow(&request->output, err))
			return false;
	}
	emit_end(to);
	return true;
}
