#include "perf/record/symbolize.h"

#include "debuginfo/demangle.h"

void symbolizer_fini(struct symbolizer *symbolizer)
{
	kernel_symbols_fini(&symbolizer->kernel);
	array_fini(&symbolizer->frames.list);
	profile_fini(&symbolizer->profile);
}

static bool add(struct symbolizer *symbolizer, struct profile_frame frame)
{
	return profile_frames_add(&symbolizer->profile, frame,
				  &symbolizer->frames);
}

static bool add_kernel_frame(struct symbolizer *symbolizer, uint64_t pc,
			     bool is_return_address)
{
	struct profile_frame frame = {
		.pc = pc, .module = "[kernel]", .offset = pc, .kernel = true
	};

	if (symbolizer->source != SYMBOLS_NONE)
		frame.function = kernel_symbols_name(&symbolizer->kernel,
						     pc - is_return_address);
	return add(symbolizer, frame);
}

static bool add_site(struct symbolizer *symbolizer, struct site *site)
{
	if (symbolizer->source == SYMBOLS_DWARF)
		return profile_frames_of_site(&symbolizer->profile, site,
					      &symbolizer->frames);

	const char *symbol =
		symbolizer->source == SYMBOLS_ELF ? site->symbol.name : NULL;
	AUTO_TEXT struct text plain = { 0 };
	struct source_place place = {
		.function = symbol && demangle_symbol(symbol, &plain)
				    ? plain.data
				    : (char *)symbol
	};

	return add(symbolizer, profile_frame_at(site, &place));
}

bool symbolizer_frames(struct symbolizer *symbolizer,
		       const struct recorded_stack *stack, struct error *err)
{
	bool ok = true;

	symbolizer->frames.list.count = 0;
	for (size_t i = 0; ok && i < stack->kernel_depth; i++)
		ok = add_kernel_frame(symbolizer, stack->kernel[i], i > 0);
	for (size_t i = 0; ok && stack->user && i < stack->user->depth; i++)
		ok = add_site(symbolizer, stack->user->sites[i]);
	if (ok && stack->truncated)
		ok = add(symbolizer,
			 (struct profile_frame){ .function = "[truncated]" });
	if (ok && (symbolizer->with_process || !symbolizer->frames.list.count))
		ok = add(symbolizer,
			 (struct profile_frame){
				 .function = stack->process->name });
	return ok || error_no_memory(err);
}

bool symbolizer_fill(struct symbolizer *symbolizer,
		     const struct recorder *recorder, const struct table *table,
		     struct error *err)
{
	struct profile *profile = &symbolizer->profile;
	unsigned kinds[TABLE_EVENTS_MAX] = { 0 };

	profile->duration_ns = table->elapsed_ns;
	for (size_t i = 0; i < table->event_count; i++) {
		const struct table_event *event = &table->events[i];

		if (event->error)
			continue;
		kinds[i] = profile->kind_count;
		profile->kinds[profile->kind_count++] = (struct profile_kind){
			event->name,
			event->flags & EVENT_IS_CLOCK ? "nanoseconds" : "count"
		};
	}
	array_each (item, &recorder->stacks) {
		const struct recorded_stack *stack = *item;

		if (!symbolizer_frames(symbolizer, stack, err))
			return false;
		if (!profile_add(profile, kinds[stack->event],
				 symbolizer->frames.list.items,
				 symbolizer->frames.list.count, stack->count,
				 stack->weight))
			return error_no_memory(err);
	}
	profile_sort(profile);
	return true;
}
