/* Stacks that have overflowed, or nearly. */
#include "coro/backtrace.h"
#include "diagnose/checks.h"
#include "diagnose/high_water.h"

enum {
	LOW_PERCENT = 80,
	STACK_SIZE_MAX = 1 << 21, /* the largest that lies beside its record */
	GUARD_SIZE_MAX = 1 << 16,
	FRAME_SIZE_MAX = 1 << 28,
	STACK_PROBE_MAX = 1 << 16, /* how far below sp a fault may be its own */
};

static uint64_t bottom_of(const struct coro_stack *stack)
{
	return stack->bounds.high - stack->size;
}

static bool is_dirty(struct target *target, uint64_t start, uint64_t end)
{
	uint64_t word;

	for (uint64_t at = start;
	     at < end && target_read_word(target, at, &word);
	     at += target->arch->word_size)
		if (word)
			return true;
	return false;
}

/*
 * If a stack is from malloc, its record lies just below it, and an overflow
 * destroys that first. The record's address still shows where the stack ends.
 */
static bool find_stack(const struct snapshot *snapshot, const struct coro *coro,
		       struct coro_stack *out)
{
	const struct runtime *runtime = &snapshot->runtime;

	if (coro_read_stack(runtime, coro, out))
		return out->size;
	*out = coro_guess_stack(runtime, coro);
	return out->size < STACK_SIZE_MAX &&
	       coro_has_shape(runtime, coro->address) &&
	       is_dirty(runtime->target, out->bounds.low,
			out->bounds.low + TARGET_BLOCK_SIZE);
}

/* The lowest sp below STACK among frames that lead back onto it, or 0. */
static uint64_t lowest_sp_outside(const struct trace *trace,
				  const struct coro_stack *stack)
{
	uint64_t lowest = 0;

	array_each (frame, &trace->frames) {
		uint64_t depth = bottom_of(stack) - frame->sp;

		/* A handler may be on a stack of its own. */
		if (frame->site->rules.signal_frame)
			lowest = 0;
		else if (!lowest && depth - 1 < FRAME_SIZE_MAX)
			lowest = frame->sp;
		else if (frame->sp >= bottom_of(stack) &&
			 frame->sp < stack->bounds.high)
			return lowest;
	}

	/* Without those outer frames, only the guard zone is proof. */
	return stack_holds(&stack->bounds, lowest) ? lowest : 0;
}

/* The fault's address, if it is below STACK. A failed push leaves sp inside. */
static uint64_t fault_below(const struct checks *checks,
			    const struct coro *coro,
			    const struct coro_stack *stack)
{
	const struct incident *incident = &checks->incident;

	if (incident->running != coro || !incident->has_address ||
	    incident->address >= bottom_of(stack))
		return 0;
	array_each (frame, &checks->snapshot->trace.frames)
		if (frame->site->exact &&
		    frame->sp - incident->address + STACK_PROBE_MAX <
			    2UL * STACK_PROBE_MAX &&
		    (stack_holds(&stack->bounds, incident->address) ||
		     bottom_of(stack) - frame->sp < FRAME_SIZE_MAX))
			return incident->address;
	return 0;
}

static void name_victims(struct checks *checks, struct finding *finding,
			 uint64_t low, uint64_t high)
{
	array_each (other, &checks->snapshot->coros)
		if (other->kind != CORO_MAIN && other->address >= low &&
		    other->address < high)
			address_list_add(&finding->affected, other->address);
	array_each (damage, &checks->snapshot->damage)
		if (damage->lost >= low && damage->lost < high &&
		    !snapshot_coro(checks->snapshot, damage->lost) &&
		    (damage == checks->snapshot->damage.items ||
		     damage[-1].lost != damage->lost))
			address_list_add(&finding->affected, damage->lost);
}

static struct finding *add_overflow(struct checks *checks,
				    const struct coro *coro,
				    const struct coro_stack *stack,
				    uint64_t reached)
{
	struct finding *finding =
		findings_add(&checks->findings, FINDING_STACK_OVERFLOW);

	text_printf(&finding->message,
		    "coroutine %#" PRIx64
		    " has overflowed its stack of %" PRIu64 " KiB",
		    coro->address, (stack->size + 512) >> 10);
	checks_blame(checks, finding, coro);
	checks->overflowed = true;
	name_victims(checks, finding, reached, stack->bounds.low);
	return finding;
}

/* Check whether CORO is below its stack now, running or parked. */
static bool check_current_overflow(struct checks *checks, struct coro *coro,
				   bool *found, struct error *err)
{
	struct snapshot *snapshot = checks->snapshot;
	struct coro_stack stack;

	*found = false;
	if (coro->changed || !find_stack(snapshot, coro, &stack))
		return true;
	if (!backtrace_take(snapshot, coro, err))
		return false;

	uint64_t reached = lowest_sp_outside(&snapshot->trace, &stack)
				   ?: fault_below(checks, coro, &stack);

	if (!reached)
		return true;

	struct finding *finding = add_overflow(checks, coro, &stack, reached);

	text_printf(&finding->message, " by %" PRIu64 " bytes, %s",
		    bottom_of(&stack) - reached,
		    reached >= stack.bounds.low
			    ? "into the guard zone"
			    : "past the guard zone, into other memory");
	return *found = true;
}

/* Whether a coroutine between FLOOR and LOW has been overwritten. */
static bool has_victim(struct checks *checks, uint64_t floor, uint64_t low)
{
	const struct runtime *runtime = &checks->snapshot->runtime;

	array_each (other, &checks->snapshot->coros)
		if (other->address > floor && other->address < low &&
		    !coro_has_shape(runtime, other->address))
			return true;
	array_each (damage, &checks->snapshot->damage)
		if (damage->lost > floor && damage->lost < low &&
		    damage->coroutine == damage->lost &&
		    !coro_has_shape(runtime, damage->lost))
			return true;
	return false;
}

/*
 * Find coroutines that overflowed and have since returned. The guard zone is
 * then dirty, and the coroutine below is destroyed. Memory from malloc may be
 * dirty anyway, so there we also require a victim, or a destroyed stack record.
 */
static void check_past_overflows(struct checks *checks)
{
	struct snapshot *snapshot = checks->snapshot;
	struct target *target = snapshot->runtime.target;
	address_list sound = { 0 };
	bool mapped = high_water_stacks_are_mapped(snapshot);

	array_each (coro, &snapshot->coros)
		if (coro->state != CORO_STATE_UNKNOWN &&
		    coro_has_shape(&snapshot->runtime, coro->address))
			address_list_add(&sound, coro->address);
	array_sort(&sound, array_by_address);
	array_each (address, &sound) {
		const struct coro *coro =
			snapshot_coro(checks->snapshot, *address);
		struct coro_stack stack;

		if (coro->changed || !find_stack(snapshot, coro, &stack))
			continue;

		uint64_t low = stack.bounds.low;
		uint64_t guard = bottom_of(&stack) - low;
		const uint64_t *below = array_floor(&sound, low);

		if (guard > GUARD_SIZE_MAX ||
		    (below && low - *below < 3 * guard &&
		     !coro->stack_record_bad) ||
		    !is_dirty(target, low, low + guard) ||
		    !is_dirty(target, low + guard, low + 2 * guard) ||
		    !is_dirty(target, low - guard, low - 64) ||
		    !(mapped || coro->stack_record_bad ||
		      has_victim(checks, below ? *below : 0, low)))
			continue;

		struct finding *finding = add_overflow(checks, coro, &stack,
						       below ? *below + 1 : 0);

		text_add(&finding->message,
			 " at some time: its guard zone has been overwritten, "
			 "and no intact coroutine is left below it");
		if (!finding->affected.count && !coro->stack_record_bad &&
		    runtime_build(&snapshot->runtime).has_list)
			finding->severity = SEVERITY_WARNING;
	}
	array_fini(&sound);
}

static void add_low(struct checks *checks, struct finding **finding,
		    const struct coro *coro, uint64_t used, const char *when)
{
	if (!*finding)
		*finding = findings_add(&checks->findings, FINDING_STACK_LOW);

	struct text *line = checks_blame(checks, *finding, coro);

	if (line)
		text_printf(line, "; %s %" PRIu64 " of %" PRIu32 " bytes", when,
			    used, coro->stack_size);
}

static bool check_depths(struct checks *checks, const bool *overflowed,
			 struct error *err)
{
	struct snapshot *snapshot = checks->snapshot;
	AUTO_FREE uint32_t *marks =
		calloc(snapshot->coros.count + 1, sizeof(*marks));
	struct finding *finding = NULL;

	if (!marks)
		return error_no_memory(err);
	if (checks->high_water && !checks->overflowed &&
	    !high_water_find(snapshot, LOW_PERCENT, marks, err))
		return false;
	for (size_t i = 0; i < snapshot->coros.count; i++) {
		const struct coro *coro = &snapshot->coros.items[i];

		if (overflowed[i] || !coro->stack_size)
			continue;
		if (coro->stack_used * UINT64_C(100) >=
		    (uint64_t)coro->stack_size * LOW_PERCENT)
			add_low(checks, &finding, coro, coro->stack_used,
				"it uses");
		else if (marks[i] &&
			 coro_still_has_stack(&snapshot->runtime, coro))
			add_low(checks, &finding, coro, marks[i],
				"it, or an earlier one on its stack, has used");
	}
	if (finding)
		text_printf(&finding->message,
			    "%zu coroutine%s come within %d%% of overflowing; "
			    "give st_thread_create a larger stack",
			    finding->culprits.count,
			    finding->culprits.count == 1 ? " has" : "s have",
			    100 - LOW_PERCENT);
	return true;
}

bool check_stacks(struct checks *checks, struct error *err)
{
	struct snapshot *snapshot = checks->snapshot;
	AUTO_FREE bool *overflowed =
		calloc(snapshot->coros.count + 1, sizeof(bool));
	bool damaged = snapshot->damage.count;

	if (!overflowed)
		return error_no_memory(err);
	for (size_t i = 0; i < snapshot->coros.count; i++) {
		struct coro *coro = &snapshot->coros.items[i];

		damaged |= backtrace_is_damaged(coro);
		if ((coro->on_cpu ||
		     coro->address - coro->sp >
			     coro->stack_size - (uint64_t)CORO_SIZE_MAX) &&
		    !check_current_overflow(checks, coro, &overflowed[i], err))
			return false;
	}
	if (damaged && !checks->overflowed &&
	    !snapshot->runtime.target->truncated)
		check_past_overflows(checks);
	return check_depths(checks, overflowed, err);
}
