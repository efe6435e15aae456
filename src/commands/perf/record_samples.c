/* pmu_record --raw. */
#include "commands/coro/frames.h"
#include "commands/perf/record_report.h"
#include "perf/event/tracepoint.h"

#include <inttypes.h>

struct lister {
	struct record_report *report;
	struct tracepoint *formats[EVENTS_MAX];
	uint64_t first_time;
};

static void lister_fini(struct lister *lister)
{
	for (size_t i = 0; i < EVENTS_MAX; i++)
		if (lister->formats[i])
			tracepoint_free(lister->formats[i]);
}

static void show_field(void *context, const struct tracepoint_field *field)
{
	struct request *request = context;
	struct emitter *to = request->emitter;
	struct text *out = request->text;
	/* An integer of ours is signed. */
	bool as_hex = field->is_address ||
		      (!field->is_signed && (int64_t)field->number < 0);

	if (to && field->string) {
		emit_string(to, field->name, field->string);
	} else if (to) {
		emit(to, field->name, as_hex ? EMIT_ADDRESS : EMIT_INTEGER,
		     field->number);
	} else {
		text_printf(out, " %s=", field->name);
		if (field->string)
			text_add_printable(out, field->string);
		else if (as_hex)
			text_add_hex(out, field->number);
		else
			text_printf(out, "%" PRId64, (int64_t)field->number);
	}
}

static void show_fields(const struct lister *lister,
			const struct recorded_sample *sample)
{
	const struct tracepoint *format = lister->formats[sample->stack->event];
	const char *raw = text_string(&lister->report->recorder.raw);

	if (format)
		tracepoint_each_field(
			format, (const uint8_t *)raw + sample->raw_at,
			sample->raw_size, show_field, lister->report->request);
}

static void write_sample(const struct lister *lister,
			 const struct recorded_sample *sample,
			 const char *event)
{
	const struct profile_frames *frames =
		&lister->report->symbolizer.frames;
	struct text *out = lister->report->request->text;

	text_add_real(out, "%.6f ",
		      (double)(sample->time - lister->first_time) / 1e9);
	text_add_printable(out, event);
	text_printf(out, " cpu %u tid %d period %" PRIu64, sample->cpu,
		    sample->tid, sample->period);
	if (sample->coroutine)
		text_printf(out, " coroutine %#" PRIx64,
			    sample->coroutine->shape.address);
	text_add(out, " in ");
	profile_write_name(frames->list.items[0], out);
	show_fields(lister, sample);
	text_add(out, "\n");
}

static void emit_sample(const struct lister *lister,
			const struct recorded_sample *sample, const char *event)
{
	const struct profile_frames *frames =
		&lister->report->symbolizer.frames;
	struct emitter *to = lister->report->request->emitter;

	emit_object(to, NULL);
	emit_string(to, "event", event);
	emit(to, "time_ns", EMIT_INTEGER, sample->time);
	emit(to, "cpu", EMIT_INTEGER, sample->cpu);
	emit(to, "pid", EMIT_INTEGER, sample->pid);
	emit(to, "tid", EMIT_INTEGER, sample->tid);
	emit(to, "period", EMIT_INTEGER, sample->period);
	emit_known(to, "coroutine", EMIT_ADDRESS,
		   sample->coroutine ? sample->coroutine->shape.address : 0);
	emit_object(to, "fields");
	show_fields(lister, sample);
	emit_end(to);
	frames_emit_list(frames->list.items, frames->list.count, to);
	emit_end(to);
}

bool record_samples_answer(struct record_report *report, struct error *err)
{
	const struct recorder *recorder = &report->recorder;
	struct request *request = report->request;
	CLEANUP(lister_fini) struct lister lister = { .report = report };

	for (size_t i = 0; i < report->events.list.count; i++) {
		const struct event *event = &report->events.list.items[i];

		if (event->tracepoint && !report->table->events[i].error &&
		    !(lister.formats[i] = tracepoint_new(event, err)))
			warnings_add_damage(&request->warnings, "%s",
					    err->text);
	}
	if (recorder->samples.count < recorder->sample_count)
		warnings_add_damage(&request->warnings,
				    "--raw lists only the first %d samples",
				    RECORDER_RAW_MAX);
	if (request->emitter)
		emit_array(request->emitter, "raw");
	array_each (sample, &recorder->samples) {
		const char *event =
			report->table->events[sample->stack->event].name;

		lister.first_time = lister.first_time ?: sample->time;
		if (!symbolizer_frames(&report->symbolizer, sample->stack, err))
			return false;
		(request->emitter ? emit_sample : write_sample)(&lister, sample,
								event);
		if (!output_flow(&request->output, err))
			return false;
	}
	if (request->emitter)
		emit_end(request->emitter);
	return true;
}
