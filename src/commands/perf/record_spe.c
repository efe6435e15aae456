#include "commands/perf/record_spe.h"

#include "base/intern_pool.h"
#include "base/interrupt.h"
#include "output/columns.h"
#include "perf/spe/samples.h"

static const struct {
	const char *list, *key, *limit_name; /* in JSON */
	const char *heading;
} splits[SPE_SPLITS] = {
	{ "coroutines", "address", "spe_coroutines", "coroutine" },
	{ "functions", "function", "spe_functions", "function" },
	{ "data_addresses", "address", "spe_data_addresses", "data address" },
};

/* Text has room only for the events that cost time, such as cache misses. */
static const unsigned shown_events[] = { 3, 9, 5, 10, 7 };

void record_spe_fini(struct spe_report *spe)
{
	for (size_t i = 0; i < SPE_SPLITS; i++)
		costs_fini(&spe->by[i]);
	aux_streams_fini(&spe->streams);
	map_fini(&spe->name_of_pc, NULL);
	pool_fini(&spe->names);
}

/* The name of the function at PC, the only frame of STACK. NULL on failure. */
static const char *name_function(struct spe_report *spe, uint64_t pc,
				 const struct recorded_stack *stack,
				 struct error *err)
{
	struct symbolizer *symbolizer = &spe->report->symbolizer;
	const char *name = map_get(&spe->name_of_pc, pc);
	AUTO_TEXT struct text text = { 0 };

	if (name || !symbolizer_frames(symbolizer, stack, err))
		return name;
	profile_write_name(symbolizer->frames.list.items[0], &text);
	name = pool_string(&spe->names, text_string(&text));
	if (name && map_put(&spe->name_of_pc, pc, (void *)name))
		return name;
	error_no_memory(err);
	return NULL;
}

static const struct coro *coro_at(const struct spe_report *spe,
				  uint64_t address)
{
	struct snapshot *snapshot = spe->report->view->snapshot;

	return snapshot ? snapshot_coro(snapshot, address) : NULL;
}

static bool add_sample(struct spe_report *spe, const struct spe_sample *sample,
		       struct error *err)
{
	const struct spe_record *record = &sample->record;
	const struct coro *coro = coro_at(spe, sample->coroutine);
	struct coro not_in_snapshot = { .address = sample->coroutine };
	uint64_t pc = record->fields[SPE_PC];
	const struct recorded_stack *stack = recorder_add_pc(
		&spe->report->recorder,
		(struct sample){ .tid = sample->tid,
				 .period = spe->period,
				 .in_kernel = record->in_kernel },
		pc, coro ?: &not_in_snapshot);

	if (!stack)
		return error_no_memory(err);

	const char *name = name_function(spe, pc, stack, err);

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
	struct spe_sample sample;

	while (!interrupt_pending && spe_samples_next(&samples, &sample))
		if (!add_sample(spe, &sample, err))
			return false;
	for (size_t i = 0; i < SPE_SPLITS; i++)
		costs_sort(&spe->by[i]);
	spe->lost = samples.damaged + samples.gaps + spe->collisions;
	warn(spe, &samples);
	return interrupt_check(err);
}

struct cost_row {
	enum spe_split split;
	const struct cost *cost;
	const char *function; /* only by function */
	const char *module;   /* only by address, and may be NULL */
	bool has_start;	      /* only by coroutine, if the snapshot has it */
	struct start_function start;
};

static struct cost_row cost_row(const struct spe_report *spe,
				enum spe_split split, size_t index)
{
	const struct cost *cost = spe->by[split].list.items[index];
	struct view *view = spe->report->view;
	struct cost_row row = { split, cost };
	const struct module *module;
	const struct coro *coro;

	if (split == SPE_BY_FUNCTION)
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		row.function = (const char *)(uintptr_t)cost->key;
	if (split == SPE_BY_ADDRESS &&
	    (module = target_module_at(view->target, cost->key)))
		row.module = module->path;
	if (split == SPE_BY_COROUTINE && (coro = coro_at(spe, cost->key))) {
		row.has_start = true;
		row.start = pmu_start_function(view, coro->kind, coro->start);
	}
	return row;
}

static void write_cell(uint64_t number, bool known, struct text *out)
{
	if (known)
		pmu_write_number(number, out);
	text_add(out, known ? "\t" : "-\t");
}

static void write_row(struct cost_row row, struct text *out)
{
	const struct cost *cost = row.cost;

	write_cell(cost->samples, true, out);
	write_cell(cost->latency / (cost->timed ?: 1), cost->timed, out);
	write_cell(cost->worst_latency, cost->timed, out);
	for (size_t i = 0; i < COUNT_OF(shown_events); i++)
		write_cell(cost->events[shown_events[i]], true, out);
	if (row.function)
		text_add(out, row.function);
	else if (row.split == SPE_BY_COROUTINE && !cost->key)
		text_add(out, "unknown");
	else
		text_add_hex(out, cost->key);
	if (row.has_start) {
		text_add(out, " ");
		pmu_write_start(row.start, out);
	} else if (row.module) {
		text_add_between(out, " in ", path_name(row.module), "");
	}
	text_add(out, "\n");
}

static void emit_row(struct cost_row row, struct emitter *to)
{
	const struct cost *cost = row.cost;

	emit_object(to, NULL);
	if (row.function)
		emit_string(to, splits[row.split].key, row.function);
	else
		emit_known_address(to, splits[row.split].key, cost->key);
	emit_integer(to, "samples", cost->samples);
	emit_real(to, "mean_latency",
		  (double)cost->latency / (double)cost->timed);
	emit_integer_if(to, "worst_latency", cost->timed, cost->worst_latency);
	emit_object(to, "events");
	for (size_t bit = 0; bit < SPE_EVENT_BITS; bit++)
		if (spe_event_names[bit])
			emit_integer(to, spe_event_names[bit],
				     cost->events[bit]);
	emit_end(to);
	emit_end(to);
}

void record_spe_write(const struct spe_report *spe, struct text *out)
{
	uint64_t limit = spe->report->limit;

	for (enum spe_split split = 0; split < SPE_SPLITS; split++) {
		AUTO_TEXT struct text cells = { 0 };
		size_t count = spe->by[split].list.count;

		text_add(&cells, "\nsamples\tlatency\tworst\t");
		for (size_t i = 0; i < COUNT_OF(shown_events); i++)
			text_printf(&cells, "%s\t",
				    spe_event_names[shown_events[i]]);
		text_printf(&cells, "%s\n", splits[split].heading);
		for (size_t i = 0; i < count && i < limit; i++)
			write_row(cost_row(spe, split, i), &cells);
		if (count > limit)
			text_printf(&cells, "%" PRIu64 " more; see --limit\n",
				    count - limit);
		if (count)
			columns_write(&cells, out);
	}
}

void record_spe_emit(const struct spe_report *spe, struct emitter *to)
{
	emit_object(to, "spe");
	for (enum spe_split split = 0; split < SPE_SPLITS; split++) {
		size_t kept = limit_cut(
			&spe->report->request->limits, splits[split].limit_name,
			spe->by[split].list.count, spe->report->limit);

		emit_array(to, splits[split].list);
		for (size_t i = 0; i < kept; i++)
			emit_row(cost_row(spe, split, i), to);
		emit_end(to);
	}
	emit_end(to);
}
