/* pmu_trace --chrome. An instruction is shown as a microsecond. */
#include "commands/perf/trace_report.h"

/* In this format, an OS thread is a process, and a coroutine is a thread. */
static void begin_event(struct text *out, const char *phase, const char *name,
			const struct slice *slice)
{
	text_printf(out,
		    ",\n{\"ph\":\"%s\",\"pid\":%d,\"tid\":%zu,\"name\":", phase,
		    slice->tid, slice->lifetime ? slice->lifetime->number : 0);
	text_add_json(out, name);
}

static void add_number(struct text *out, const char *key, uint64_t number)
{
	text_add(out, key);
	text_add_decimal(out, number);
}

static void name_track(struct text *out, const struct slice *slice)
{
	AUTO_TEXT struct text name = { 0 };

	flow_write_coroutine(slice, &name);
	begin_event(out, "M", "thread_name", slice);
	text_add(out, ",\"args\":{\"name\":");
	text_add_json(out, text_string(&name));
	text_add(out, "}}");
}

static bool write_calls(const struct flow *flow, const struct slice *slice,
			uint64_t time, struct output *file, struct error *err)
{
	for (size_t i = 0; i < slice->call_count; i++) {
		const struct call *call =
			&flow->calls.items[slice->first_call + i];

		begin_event(&file->text, "X", call->function->name, slice);
		add_number(&file->text, ",\"ts\":", time + call->at);
		add_number(&file->text, ",\"dur\":", call->instructions);
		text_add(&file->text, "}");
		if (!output_flow(file, err))
			return false;
	}
	return true;
}

bool trace_chrome_write(const struct flow *flow, struct output *file,
			struct error *err)
{
	struct text *out = &file->text;
	size_t named = 0;
	uint64_t time = 0;

	text_add(
		out,
		"{\"otherData\":{\"unit\":\"instructions\"},\"traceEvents\":[\n"
		"{\"ph\":\"M\",\"pid\":0,\"name\":\"process_name\",\"args\":{\"name\":\"stplugin\"}}");
	array_each (slice, &flow->slices) {
		if (slice > flow->slices.items && slice[-1].tid != slice->tid)
			time = 0;
		if (slice->gap) {
			begin_event(out, "i", slice->gap, slice);
			add_number(out, ",\"s\":\"p\",\"ts\":", time);
			text_add(out, "}");
			continue;
		}
		if (slice->lifetime->number > named) {
			named = slice->lifetime->number;
			name_track(out, slice);
		}
		if (!write_calls(flow, slice, time, file, err))
			return false;
		time += slice->instructions;
	}
	text_add(out, "\n]}\n");
	return output_commit(file, err);
}
