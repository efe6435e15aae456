/* Coroutines that are parked in a method of an object that has been freed. */
#include "base/interrupt.h"
#include "coro/backtrace.h"
#include "diagnose/checks.h"
#include "heap/malloc/allocator.h"
#include "unwind/frame_value.h"

struct search {
	struct checks *checks;
	struct allocator *allocator;
	struct map places; /* by stack: where `this` is in each of its frames */
	struct finding *finding;
};

static const struct value_place *find_places(struct search *search,
					     struct coro *coro)
{
	struct snapshot *snapshot = search->checks->snapshot;
	struct value_place *places =
		map_get(&search->places, coro->stack->number);

	if (places)
		return places;
	if (!no_memory_unless(backtrace_take(snapshot, coro, IGNORE_ERROR)) ||
	    !(places = map_put_new(&search->places, coro->stack->number,
				   (coro->stack->depth + 1) * sizeof(*places))))
		return NULL;
	for (size_t i = 0; i < coro->stack->depth; i++)
		if (string_starts(coro->stack->sites[i]->symbol.name, "_Z"))
			places[i] = frame_value_find(
				&snapshot->trace,
				&snapshot->trace.frames.items[i], "this");
	return places;
}

static void report(struct search *search, const struct coro *coro,
		   struct site *site, uint64_t object)
{
	const struct source_places *places = site_places(site);

	if (!search->finding) {
		search->finding = findings_add(&search->checks->findings,
					       FINDING_FREED_OBJECT);
		text_add(
			&search->finding->message,
			"a coroutine is parked in a method of an object that has been freed, and may use it when it wakes");
	}

	struct text *line = checks_blame(search->checks, search->finding, coro);

	if (!line)
		return;
	text_printf(line, "; `this` is %#" PRIx64, object);
	text_add_between(line, " in ",
			 places ? array_last(&places->list)->function : NULL,
			 "");
}

static void check(struct search *search, struct coro *coro)
{
	const struct runtime *runtime = &search->checks->snapshot->runtime;
	const struct value_place *places = find_places(search, coro);
	struct regs saved;

	if (!places || !coro_read_context(runtime, coro, &saved))
		return;
	for (size_t i = 0; i < coro->stack->depth; i++) {
		uint64_t object =
			frame_value_read(runtime->target, places[i], &saved,
					 runtime->target->arch->word_size);

		if (object &&
		    search->allocator->find(search->allocator, object).state ==
			    CHUNK_FREED) {
			report(search, coro, coro->stack->sites[i], object);
			return;
		}
	}
}

void check_freed_objects(struct checks *checks)
{
	struct target *target = checks->snapshot->runtime.target;
	const struct target_window no_window = { 0 };
	struct search search = { .checks = checks,
				 .allocator =
					 allocator_new(target, &no_window) };

	if (!search.allocator) {
		warnings_add_damage(
			target->warnings,
			"--deep cannot tell which objects are freed, since the allocator is neither glibc's nor AddressSanitizer's");
		return;
	}
	array_each (coro, &checks->snapshot->coros)
		if (!coro->on_cpu && !interrupt_pending &&
		    !backtrace_is_damaged(coro))
			check(&search, coro);
	map_fini(&search.places, free);
	allocator_free(search.allocator);
}
