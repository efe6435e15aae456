#include "commands/perf/record_spe.h"

#include "base/intern_pool.h"
#include "base/interrupt.h"
#include "output/columns.h"
#include "perf/spe/samples.h"

#include <inttypes.h>

static const struct {
	const char *list, *key, *heading;
} splits[SPE_SPLITS] = {
	{ "coroutines", "address", "coroutine" },
	{ "functions", "function", "function" },
	{ "data_addresses", "address", "data address" },
};

/* The events that cost time, which are those that text has room for. */
static const unsigned shown_events[] = { 3, 9, 5, 10, 7 };

void record_spe_fini(struct spe_report *spe)
{
	for (size_t i = 0; i < SPE_SPLITS; i++)
		costs_fini(&spe->by[i]);
	aux_streams_fini(&spe->streams);
	map_fini(&spe->coros, NULL);
	map_fini(&spe->name_of_pc, NULL);
	pool_fini(&spe->names);
}

/* NULL means no memory. */
static const char *name_function(struct spe_report *spe, uint64_t pc,
				 const struct recorded_stack *stack)
{
	struct symbolizer *symbolizer = &spe->report->symbolizer;
	const char *known = map_get(&spe->name_of_pc, pc);
	AUTO_TEXT struct text name = { 0 };

	if (known ||
	    !symbolizer_frames(symbolizer, stack, &(struct error){ 0 }))
		return known;
	profile_write_name(symbolizer->frames.list.items[0], &name);

	const struct pooled *pooled =
		name.failed ? NULL
			    : pool_intern(&spe->names, text_string(&name),
					  name.length);

	return pooled && map_put(&spe->name_of_pc, pc, (void *)pooled->bytes)
		       ? pooled->bytes
		       : NULL;
}

static bool add_sample(struct spe_report *spe, const struct spe_sample *sample)
{
	const struct spe_record *record = &sample->record;
	const struct coro *coro = map_get(&spe->coros, sample->coroutine);
	struct coro newcomer = { .address = sample->coroutine };
	uint64_t pc = record->fields[SPE_PC];
	const struct recorded_stack *stack = recorder_add_pc(
		&spe->report->recorder,
		(struct sample){ .tid = sample->tid,
				 .period = spe->period,
				 .in_kernel = record->in_kernel },
		pc, coro ?: &newcomer);
	const char *name = stack ? name_function(spe, pc, stack) : NULL;

	if (!name)
		return false;
	costs_add(&spe->by[SPE_BY_FUNCTION], (uintptr_t)name, record);
	costs_add(&spe->by[SPE_BY_COROUTINE], sample->coroutine, record);
	if (spe_has(record, SPE_VIRTUAL_ADDRESS))
		costs_add(&spe->by[SPE_BY_ADDRESS],
			  record->fields[SPE_VIRTUAL_ADDRESS], record);
	return true;
}

static void warn(const struct spe_report *spe,
		 const struct spe_samples *samples)
{
	struct warnings *warnings = &spe->report->request->warnings;
	uint64_t flags = spe->report->table->flags;

	if (samples->damaged || samples->gaps)
		warnings_add_damage(warnings,
				    "records were lost, with %" PRIu64
				    " damaged and %" PRIu64 " gap%s; raise -c",
				    samples->damaged, samples->gaps,
				    plural(samples->gaps));
	if (spe->collisions)
		warnings_add_damage(
			warnings,
			"the CPU dropped at least %" PRIu64
			" sample%s, since the one before was still in "
			"progress; raise -c",
			spe->collisions, plural(spe->collisions));
	if (flags & TABLE_AUX_STOPPED)
		warnings_add_damage(warnings,
				    "sampling ended when its buffer was "
				    "full; raise -c, or add a filter");
	if (flags & TABLE_UNPRIVILEGED)
		warnings_add(warnings,
			     "physical addresses and the kernel's part "
			     "need root or CAP_PERFMON");
}

bool record_spe_summarize(struct spe_report *spe, struct error *err)
{
	struct spe_samples samples = { .streams = &spe->streams };
	struct snapshot *snapshot = spe->report->view->snapshot;
	struct spe_sample sample;

	for (size_t i = 0; snapshot && i < snapshot->coros.count; i++)
		if (!map_put(&spe->coros, snapshot->coros.items[i].address,
			     &snapshot->coros.items[i]))
			return error_no_memory(err);
	while (!interrupt_pending && spe_samples_next(&samples, &sample))
		if (!add_sample(spe, &sample))
			return error_no_memory(err);
	for (size_t i = 0; i < SPE_SPLITS; i++)
		costs_sort(&spe->by[i]);
	spe->lost = samples.damaged + samples.gaps + spe->collisions;
	warn(spe, &samples);
	return interrupt_check(err);
}

static const char *function_of(const struct cost *cost)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (const char *)(uintptr_t)cost->key;
}

static void write_key(const struct spe_report *spe, enum spe_split split,
		      const struct cost *cost, struct text *out)
{
	struct view *view = spe->report->view;
	const struct coro *coro = map_get(&spe->coros, cost->key);
	const struct module *module = target_module_at(view->target, cost->key);

	if (split == SPE_BY_FUNCTION)
		text_add(out, function_of(cost));
	else if (split == SPE_BY_COROUTINE && !cost->key)
		text_add(out, "unknown");
	else
		text_add_hex(out, cost->key);
	if (split == SPE_BY_COROUTINE && coro) {
		text_add(out, " ");
		pmu_write_start(view, coro->kind, coro->start, out);
	} else if (split == SPE_BY_ADDRESS && module) {
		text_add(out, " in ");
		text_add_printable(out, path_name(module->path));
	}
}

static void write_cell(uint64_t number, bool known, struct text *out)
{
	if (known)
		pmu_write_number(number, out);
	text_add(out, known ? "\t" : "-\t");
}

static void write_split(const struct spe_report *spe, enum spe_split split)
{
	const struct costs *costs = &spe->by[split];
	uint64_t limit = spe->report->limit;
	AUTO_TEXT struct text cells = { 0 };

	text_add(&cells, "\nsamples\tlatency\tworst\t");
	for (size_t i = 0; i < COUNT_OF(shown_events); i++)
		text_printf(&cells, "%s\t", spe_event_names[shown_events[i]]);
	text_printf(&cells, "%s\n", splits[split].heading);
	for (size_t row = 0; row < costs->list.count && row < limit; row++) {
		const struct cost *cost = costs->list.items[row];

		write_cell(cost->samples, true, &cells);
		write_cell(cost->latency / (cost->timed ?: 1), cost->timed,
			   &cells);
		write_cell(cost->worst_latency, cost->timed, &cells);
		for (size_t i = 0; i < COUNT_OF(shown_events); i++)
			write_cell(cost->events[shown_events[i]], true, &cells);
		write_key(spe, split, cost, &cells);
		text_add(&cells, "\n");
	}
	if (costs->list.count > limit)
		text_printf(&cells, "%" PRIu64 " more; see --limit\n",
			    costs->list.count - limit);
	if (costs->list.count)
		columns_write(&cells, spe->report->request->text);
}

static void emit_cost(struct emitter *to, enum spe_split split,
		      const struct cost *cost)
{
	emit_object(to, NULL);
	if (split == SPE_BY_FUNCTION)
		emit_string(to, splits[split].key, function_of(cost));
	else
		emit_known(to, splits[split].key, EMIT_ADDRESS, cost->key);
	emit(to, "samples", EMIT_INTEGER, cost->samples);
	emit_real(to, "mean_latency",
		  (double)cost->latency / (double)cost->timed);
	emit(to, "worst_latency", cost->timed ? EMIT_INTEGER : EMIT_NULL,
	     cost->worst_latency);
	emit_object(to, "events");
	for (size_t bit = 0; bit < SPE_EVENT_BITS; bit++)
		if (spe_event_names[bit])
			emit(to, spe_event_names[bit], EMIT_INTEGER,
			     cost->events[bit]);
	emit_end(to);
	emit_end(to);
}

static void emit_splits(const struct spe_report *spe, struct emitter *to)
{
	static const char *const names[SPE_SPLITS] = { "spe_coroutines",
						       "spe_functions",
						       "spe_data_addresses" };

	emit_object(to, "spe");
	for (size_t split = 0; split < SPE_SPLITS; split++) {
		const struct costs *costs = &spe->by[split];
		size_t kept =
			limit_cut(&spe->report->request->limits, names[split],
				  costs->list.count, spe->report->limit);

		emit_array(to, splits[split].list);
		for (size_t i = 0; i < kept; i++)
			emit_cost(to, split, costs->list.items[i]);
		emit_end(to);
	}
	emit_end(to);
}

bool record_spe_answer(const struct spe_report *spe, struct error *err)
{
	struct emitter *to = spe->report->request->emitter;
	bool raw = spe->report->recorder.keeps_samples;

	if (to) {
		if (!record_report_answer(spe->report, err))
			return false;
		emit_splits(spe, to);
	} else if (!raw) {
		record_report_write_heading(spe->report);
		for (size_t split = 0; split < SPE_SPLITS; split++)
			write_split(spe, split);
	}
	return !raw || record_spe_list(spe, err);
}
