#include "perf/record/symbolize.h"

#include "debuginfo/demangle.h"

void symbolizer_fini(struct symbolizer *namer)
{
	kernel_symbols_fini(&namer->kernel);
	array_fini(&namer->frames.list);
	profile_fini(&namer->profile);
}

static bool add(struct symbolizer *namer, struct profile_frame frame)
{
	return profile_frames_add(&namer->profile, frame, &namer->frames);
}

static bool add_site(struct symbolizer *namer, struct site *site)
{
	if (namer->naming == NAMING_DWARF)
		return profile_frames_of_site(&namer->profile, site,
					      &namer->frames);

	const char *symbol =
		namer->naming == NAMING_ELF ? site->symbol.name : NULL;
	AUTO_TEXT struct text plain = { 0 };
	struct source_place place = {
		.function = symbol && demangle_symbol(symbol, &plain)
				    ? plain.data
				    : (char *)symbol
	};

	return !plain.failed && add(namer, profile_frame_at(site, &place));
}

bool symbolizer_frames(struct symbolizer *namer,
		       const struct recorded_stack *stack)
{
	bool ok = true;

	namer->frames.list.count = 0;
	for (size_t i = 0; ok && i < stack->kernel_depth; i++) {
		uint64_t pc = stack->kernel[i];
		const char *name = namer->naming == NAMING_NONE
					   ? NULL
					   : kernel_symbols_name(&namer->kernel,
								 pc - (i > 0));

		ok = add(namer, (struct profile_frame){ .pc = pc,
							.function = name,
							.module = "[kernel]",
							.offset = pc,
							.kernel = true });
	}
	for (size_t i = 0; ok && stack->user && i < stack->user->depth; i++)
		ok = add_site(namer, stack->user->sites[i]);
	if (ok && stack->truncated)
		ok = add(namer,
			 (struct profile_frame){ .function = "[truncated]" });
	if (ok && (namer->with_process || !namer->frames.list.count))
		ok = add(namer, (struct profile_frame){
					.function = stack->process->name });
	return ok && !namer->kernel.out_of_memory;
}

bool symbolizer_fill(struct symbolizer *namer, const struct recorder *recorder,
		     const struct table *table)
{
	struct profile *profile = &namer->profile;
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

		if (!symbolizer_frames(namer, stack) ||
		    !profile_add(profile, kinds[stack->event],
				 namer->frames.list.items,
				 namer->frames.list.count, stack->count,
				 stack->weight))
			return false;
	}
	profile_sort(profile);
	return true;
}
