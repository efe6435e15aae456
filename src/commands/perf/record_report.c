#include "commands/perf/record_report.h"

#include "commands/coro/describe.h"
#include "commands/coro/frames.h"
#include "commands/perf/record_spe.h"
#include "output/columns.h"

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
		warnings_add(warnings,
			     "%" PRIu64 " of %" PRIu64
			     " stacks end early, under \"[truncated]\": they "
			     "are deeper than --stack-size, or in code without "
			     "unwind rules",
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

struct coroutine_row {
	const struct recorded_coroutine *coroutine;
	struct start_function start;
	struct identity identity; /* empty if it has ended */
};

static struct coroutine_row coroutine_row(const struct record_report *report,
					  size_t index)
{
	const struct recorded_coroutine *coroutine =
		report->recorder.seen.list.items[index];
	const struct shape *shape = &coroutine->shape;
	struct coroutine_row row = {
		coroutine,
		pmu_start_function(report->view, coroutine->kind, shape->start)
	};

	if (!coroutine->ended)
		row.identity = view_identity(report->view, coroutine->kind,
					     shape->start, shape->arg);
	return row;
}

static void write_coroutine(struct coroutine_row row, uint64_t all_samples,
			    struct text *out)
{
	record_write_share(row.coroutine->samples, all_samples, out);
	pmu_write_number(row.coroutine->samples, out);
	text_printf(out, "\t%#" PRIx64 " ", row.coroutine->shape.address);
	pmu_write_start(row.start, out);
	describe_identity(row.identity, out);
	text_add(out, row.coroutine->ended ? ", ended\n" : "\n");
}

static void emit_coroutine(struct coroutine_row row, struct emitter *to)
{
	const struct shape *shape = &row.coroutine->shape;

	emit_object(to, NULL);
	emit_address(to, "address", shape->address);
	emit_integer(to, "samples", row.coroutine->samples);
	emit_integer(to, "tid", row.coroutine->tid);
	pmu_emit_start(row.start, to);
	emit_address_if(to, "arg", shape->start, shape->arg);
	describe_emit_identity(row.identity, to);
	emit_bool(to, "ended", row.coroutine->ended);
	emit_end(to);
}

static void write_coroutines(const struct record_report *report,
			     struct text *out)
{
	AUTO_TEXT struct text cells = { 0 };
	size_t count = report->recorder.seen.list.count;

	text_add(&cells, "\nshare\tsamples\tcoroutine\n");
	for (size_t i = 0; i < count && i < report->limit; i++)
		write_coroutine(coroutine_row(report, i),
				report->recorder.sample_count, &cells);
	if (count > report->limit)
		text_printf(&cells, "\t\t%" PRIu64 " more; see --limit\n",
			    count - report->limit);
	if (count)
		columns_write(&cells, out);
}

/* Text shows the top functions, where JSON has every stack. */
static void write_summary(const struct record_report *report,
			  const struct spe_report *spe, struct text *out)
{
	const struct profile *profile = &report->symbolizer.profile;
	uint64_t count = report->recorder.sample_count;

	text_printf(out, "%" PRIu64 " sample%s in ", count, plural(count));
	text_add_real(out, "%.2f s", (double)report->table->elapsed_ns / 1e9);
	text_printf(out, "; %" PRIu64 " lost.\n", report->table->lost);
	if (spe) {
		record_spe_write(spe, out);
		return;
	}
	write_coroutines(report, out);
	for (unsigned kind = 0; kind < profile->kind_count; kind++)
		record_functions_write(profile, kind, report->limit, out);
}

static bool emit_summary(const struct record_report *report,
			 const struct spe_report *spe, struct emitter *to,
			 struct error *err)
{
	const struct profile *profile = &report->symbolizer.profile;
	const struct table *table = report->table;
	struct request *request = report->request;
	size_t coroutines =
		limit_cut(&request->limits, "coroutines",
			  report->recorder.seen.list.count, report->limit);
	size_t stacks = limit_cut(&request->limits, "stacks",
				  profile->stacks.count, report->limit);

	emit_integer(to, "samples", report->recorder.sample_count);
	emit_integer(to, "lost", table->lost);
	emit_integer(to, "duration_us", table->elapsed_ns / 1000);
	emit_array(to, "events");
	for (size_t i = 0; i < table->event_count; i++) {
		emit_object(to, NULL);
		pmu_emit_event_status(
			pmu_event_status(&table->events[i], &report->events),
			to);
		emit_end(to);
	}
	emit_end(to);
	emit_array(to, "coroutines");
	for (size_t i = 0; i < coroutines; i++)
		emit_coroutine(coroutine_row(report, i), to);
	emit_end(to);
	emit_array(to, "stacks");
	for (size_t i = 0; i < stacks; i++) {
		const struct profile_stack *stack = profile->stacks.items[i];

		emit_object(to, NULL);
		emit_string(to, "event", profile->kinds[stack->kind].name);
		emit_integer(to, "count", stack->count);
		emit_integer(to, "weight", stack->weight);
		frames_emit_list(stack->frames, stack->depth, to);
		emit_end(to);
		if (!output_flow(&request->output, err))
			return false;
	}
	emit_end(to);
	if (spe)
		record_spe_emit(spe, to);
	return true;
}

static bool list_raw(struct record_report *report, const struct spe_report *spe,
		     struct error *err)
{
	return spe ? record_spe_list(spe, err)
		   : record_samples_list(report, err);
}

/* With --raw, text has only the samples, and JSON has the summary too. */
bool record_report_answer(struct record_report *report,
			  const struct spe_report *spe, struct error *err)
{
	struct emitter *to = report->request->emitter;
	bool raw = report->recorder.keeps_samples;

	if (!to) {
		if (raw)
			return list_raw(report, spe, err);
		write_summary(report, spe, report->request->text);
		return true;
	}
	if (!emit_summary(report, spe, to, err))
		return false;
	if (raw) {
		emit_array(to, "raw");
		if (!list_raw(report, spe, err))
			return false;
		emit_end(to);
	}
	return true;
}
