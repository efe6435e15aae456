/* pmu_record --raw with Arm SPE: one row for each record. */
#include "commands/perf/record_spe.h"
#include "perf/spe/samples.h"

struct spe_row {
	struct spe_sample sample;
	const char *event, *function;
	uint64_t period;
};

static bool happened(const struct spe_record *record, unsigned bit)
{
	return spe_event_names[bit] && (record->fields[SPE_EVENTS] >> bit & 1);
}

static void write_row(const struct spe_row *row, struct text *out)
{
	const struct spe_sample *sample = &row->sample;
	const struct spe_record *record = &sample->record;

	text_printf(out, "%s tid %d", record->operation ?: "operation",
		    sample->tid);
	if (sample->coroutine)
		text_printf(out, " coroutine %#" PRIx64, sample->coroutine);
	text_printf(out, " in %s", row->function);
	for (enum spe_field field = 0; field < SPE_FIELDS; field++)
		if (spe_has(record, field) && field != SPE_EVENTS)
			text_printf(out,
				    field < SPE_LATENCY ? " %s=%#" PRIx64
							: " %s=%" PRIu64,
				    spe_field_names[field],
				    record->fields[field]);
	for (unsigned bit = 0; bit < SPE_EVENT_BITS; bit++)
		if (happened(record, bit))
			text_printf(out, " %s", spe_event_names[bit]);
	text_add(out, "\n");
}

static void emit_fields(const struct spe_record *record, struct emitter *to)
{
	emit_object(to, "fields");
	emit_string(to, "operation", record->operation);
	for (enum spe_field field = 0; field < SPE_FIELDS; field++)
		if (field != SPE_EVENTS)
			emit(to, spe_field_names[field],
			     !spe_has(record, field) ? EMIT_NULL
			     : field < SPE_LATENCY   ? EMIT_ADDRESS
						     : EMIT_INTEGER,
			     record->fields[field]);
	emit_array(to, spe_field_names[SPE_EVENTS]);
	for (unsigned bit = 0; bit < SPE_EVENT_BITS; bit++)
		if (happened(record, bit))
			emit_string(to, NULL, spe_event_names[bit]);
	emit_end(to);
	emit_end(to);
}

static void emit_row(const struct spe_row *row, struct emitter *to)
{
	emit_object(to, NULL);
	emit_string(to, "event", row->event);
	emit_null(to, "cpu");
	emit_integer(to, "tid", row->sample.tid);
	emit_integer(to, "period", row->period);
	emit_known_address(to, "coroutine", row->sample.coroutine);
	emit_string(to, "function", row->function);
	emit_fields(&row->sample.record, to);
	emit_end(to);
}

bool record_spe_list(const struct spe_report *spe, struct error *err)
{
	struct spe_samples samples = { .streams = &spe->streams };
	struct request *request = spe->report->request;
	struct spe_row row = { .event = spe->report->table->events->name,
			       .period = spe->period };

	while (spe_samples_next(&samples, &row.sample)) {
		row.function = map_get(&spe->name_of_pc,
				       row.sample.record.fields[SPE_PC]);
		if (request->emitter)
			emit_row(&row, request->emitter);
		else
			write_row(&row, request->text);
		if (!output_flow(&request->output, err))
			return false;
	}
	return true;
}
