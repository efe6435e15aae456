/* pmu_record --raw: one row for each sample. */
#include "commands/coro/frames.h"
#include "commands/perf/record_report.h"
#include "perf/event/tracepoint.h"

struct sample_row {
	const struct recorded_sample *sample;
	const char *event;
	uint64_t since_first_ns;
	uint64_t coroutine;		     /* 0 if it is unknown */
	const struct profile_frames *frames; /* there is at least one */
	const struct tracepoint *format; /* of RAW; NULL if it has no fields */
	const uint8_t *raw;
};

struct tracepoints {
	struct tracepoint *of_event[EVENTS_MAX];
};

static void tracepoints_fini(struct tracepoints *tracepoints)
{
	for (size_t i = 0; i < EVENTS_MAX; i++)
		tracepoint_free(tracepoints->of_event[i]);
}

/* Our integers are signed, so a huge unsigned one is shown as an address. */
static bool is_hex(const struct tracepoint_field *field)
{
	return field->is_address ||
	       (!field->is_signed && (int64_t)field->number < 0);
}

static void write_field(void *out, const struct tracepoint_field *field)
{
	text_printf(out, " %s=", field->name);
	if (field->string)
		text_add_printable(out, field->string);
	else if (is_hex(field))
		text_add_hex(out, field->number);
	else
		text_printf(out, "%" PRId64, (int64_t)field->number);
}

static void emit_field(void *to, const struct tracepoint_field *field)
{
	if (field->string)
		emit_string(to, field->name, field->string);
	else
		emit(to, field->name,
		     is_hex(field) ? EMIT_ADDRESS : EMIT_INTEGER,
		     field->number);
}

static void write_row(const struct sample_row *row, struct text *out)
{
	const struct recorded_sample *sample = row->sample;

	text_add_real(out, "%.6f ", (double)row->since_first_ns / 1e9);
	text_add_printable(out, row->event);
	text_printf(out, " cpu %u tid %d period %" PRIu64, sample->cpu,
		    sample->tid, sample->period);
	if (row->coroutine)
		text_printf(out, " coroutine %#" PRIx64, row->coroutine);
	text_add(out, " in ");
	profile_write_name(row->frames->list.items[0], out);
	if (row->format)
		tracepoint_each_field(row->format, row->raw, sample->raw_size,
				      write_field, out);
	text_add(out, "\n");
}

static void emit_row(const struct sample_row *row, struct emitter *to)
{
	const struct recorded_sample *sample = row->sample;

	emit_object(to, NULL);
	emit_string(to, "event", row->event);
	emit_integer(to, "time_ns", sample->time);
	emit_integer(to, "cpu", sample->cpu);
	emit_integer(to, "pid", sample->pid);
	emit_integer(to, "tid", sample->tid);
	emit_integer(to, "period", sample->period);
	emit_known_address(to, "coroutine", row->coroutine);
	emit_object(to, "fields");
	if (row->format)
		tracepoint_each_field(row->format, row->raw, sample->raw_size,
				      emit_field, to);
	emit_end(to);
	frames_emit_list(row->frames->list.items, row->frames->list.count, to);
	emit_end(to);
}

bool record_samples_list(struct record_report *report, struct error *err)
{
	const struct recorder *recorder = &report->recorder;
	const uint8_t *raw = (const uint8_t *)text_string(&recorder->raw);
	struct request *request = report->request;
	CLEANUP(tracepoints_fini) struct tracepoints formats = { 0 };

	for (size_t i = 0; i < report->events.list.count; i++) {
		const struct event *event = &report->events.list.items[i];

		if (event->tracepoint && !report->table->events[i].error &&
		    !(formats.of_event[i] = tracepoint_new(event, err)))
			warnings_add_damage(&request->warnings, "%s",
					    err->text);
	}
	if (recorder->samples.count < recorder->sample_count)
		warnings_add_damage(&request->warnings,
				    "--raw lists only the first %d samples",
				    RECORDER_RAW_MAX);
	array_each (sample, &recorder->samples) {
		struct sample_row row = {
			.sample = sample,
			.event = report->table->events[sample->stack->event]
					 .name,
			.since_first_ns =
				sample->time - recorder->samples.items->time,
			.coroutine = sample->coroutine
					     ? sample->coroutine->shape.address
					     : 0,
			.frames = &report->symbolizer.frames,
			.format = formats.of_event[sample->stack->event],
			.raw = raw + sample->raw_at,
		};

		if (!symbolizer_frames(&report->symbolizer, sample->stack, err))
			return false;
		if (request->emitter)
			emit_row(&row, request->emitter);
		else
			write_row(&row, request->text);
		if (!output_flow(&request->output, err))
			return false;
	}
	return true;
}
