/*
 * The timeout with which a coroutine began its wait. State Threads records only
 * when it is due, so this reads the parameter of the function that waits.
 */
#include "coro/wait_age.h"
#include "unwind/frame_value.h"

static const struct timeout_parameter {
	const char *name;
	unsigned size;
	uint64_t unit_us;
} parameters[] = { { "timeout", 8, 1 },
		   { "usecs", 8, 1 },
		   { "secs", 4, 1000000 } };

struct timeout_place {
	struct value_place value;
	struct timeout_parameter parameter;
};

/* Each function of State Threads passes its timeout on unchanged. */
static struct timeout_place find_place(const struct trace *trace)
{
	array_each (frame, &trace->frames) {
		if (!runtime_owns_function(frame->site->symbol.name))
			break;
		for (size_t i = 0; i < COUNT_OF(parameters); i++) {
			struct value_place value = frame_value_find(
				trace, frame, parameters[i].name);

			if (value.kind)
				return (struct timeout_place){ value,
							       parameters[i] };
		}
	}
	return (struct timeout_place){ 0 };
}

uint64_t coro_read_timeout(struct snapshot *snapshot, const struct coro *coro)
{
	struct map *places = &snapshot->cache->timeout_places;
	struct timeout_place *place = map_get(places, coro->stack->number);
	struct regs saved;

	if (!place &&
	    (place = map_put_new(places, coro->stack->number, sizeof(*place))))
		*place = find_place(&snapshot->trace);
	if (!place || !place->value.kind ||
	    !coro_read_context(&snapshot->runtime, coro, &saved))
		return 0;
	return frame_value_read(snapshot->runtime.target, place->value, &saved,
				place->parameter.size) *
	       place->parameter.unit_us;
}
