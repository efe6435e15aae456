#include "coro/watched.h"

#include "coro/backtrace.h"
#include "coro/st/structs.h"
#include "coro/st/waits.h"

enum {
	IDLE_STACK_SIZE = 512,
	VARIABLES_REACH = 2048, /* from _st_this_vp to _st_this_thread */
	READ_TRIES = 3,
};

struct scheduler_probe scheduler_probe_new(const struct runtime *runtime,
					   const struct scheduler *scheduler)
{
	struct scheduler_probe probe = { .runtime = runtime,
					 .address = scheduler->address,
					 .idle = scheduler->idle };
	struct symbol symbol;
	struct coro idle;

	probe.current_at = scheduler_current_at(runtime, scheduler);
	if (runtime->module &&
	    module_symbol_named(runtime->module, "st_thread_yield", &symbol) &&
	    coro_read(runtime, scheduler->idle, &idle))
		probe.idle_sp = idle.sp;
	return probe;
}

static bool read_now(const struct runtime *runtime, uint64_t address,
		     void *buffer, size_t size)
{
	struct memory *memory = runtime->target->memory;

	return memory->read(memory, address, buffer, size) == size;
}

/* Without symbols: only one other variable points to the idle coroutine. */
static uint64_t find_current_variable(const struct scheduler_probe *probe)
{
	const struct target *target = probe->runtime->target;
	unsigned word = target->arch->word_size;
	uint64_t value;

	for (uint64_t away = word; away < VARIABLES_REACH; away += word)
		for (int side = -1; side <= 1; side += 2)
			if (target_read_now(target,
					    probe->address + side * away, word,
					    &value) &&
			    value == probe->idle)
				return probe->address + side * away;
	return 0;
}

static bool read_current(struct scheduler_probe *probe, uint64_t *out)
{
	const struct runtime *runtime = probe->runtime;
	uint64_t state;

	if (probe->current_at)
		return target_read_now(runtime->target, probe->current_at,
				       runtime->target->arch->word_size, out);
	if (!target_read_now(runtime->target,
			     probe->idle + runtime->layout.at[THREAD_STATE], 4,
			     &state))
		return false;
	*out = state == CORO_RUNNING ? probe->idle : 0;
	if (*out)
		probe->current_at = find_current_variable(probe);
	return true;
}

/*
 * SRS's st_thread_yield reads the clock too, but looks for no events. The idle
 * coroutine, though, leaves each of its own readings on its stack. If that
 * keeps failing to show, go back to the clock. One miss proves nothing, since
 * the clock and the stack are not read at the same moment.
 */
static uint64_t read_round(struct scheduler_probe *probe,
			   const struct scheduler_reading *now)
{
	enum { MISSES_MAX = 3 };
	uint64_t words[IDLE_STACK_SIZE / sizeof(uint64_t)];
	uint64_t round = 0;

	if (!probe->idle_sp ||
	    !read_now(probe->runtime, probe->idle_sp - sizeof(words), words,
		      sizeof(words)))
		return now->clock;
	for (size_t i = 0; i < COUNT_OF(words); i++)
		round = hash_mix(round ^ words[i]);
	if (now->current == probe->idle) {
		if (round != probe->idle_round)
			probe->misses = 0;
		else if (now->clock != probe->idle_clock &&
			 ++probe->misses == MISSES_MAX)
			probe->idle_sp = 0;
		probe->idle_round = round;
		probe->idle_clock = now->clock;
	}
	return round;
}

bool scheduler_probe_read(struct scheduler_probe *probe,
			  struct scheduler_reading *out)
{
	const struct runtime *runtime = probe->runtime;
	const uint16_t *at = runtime->layout.at;
	uint8_t vp[LAYOUT_STRUCT_MAX];

	/* After an exec, other data may be at that address. */
	if (!read_now(runtime, probe->address, vp, at[VP_LAST_CLOCK] + 8) ||
	    target_word(runtime->target, vp) != probe->idle ||
	    !read_current(probe, &out->current))
		return false;
	out->clock = bytes_load(vp + at[VP_LAST_CLOCK], 8,
				runtime->target->big_endian);
	out->round = read_round(probe, out);
	return true;
}

bool coro_read_task_now(const struct runtime *runtime, uint64_t address,
			uint64_t *start, uint64_t *arg)
{
	const struct target *target = runtime->target;
	const uint16_t *at = runtime->layout.at;
	uint8_t bytes[LAYOUT_STRUCT_MAX];

	if (!read_now(runtime, address, bytes,
		      MAX(at[THREAD_START], at[THREAD_ARG]) + 8))
		return false;
	*start = target_word(target, bytes + at[THREAD_START]) &
		 ~target->non_address_bits;
	*arg = target_word(target, bytes + at[THREAD_ARG]);
	return true;
}

/* One call gets the struct and the frames, so they are nearly of one moment. */
static bool read_struct(struct snapshot *snapshot, struct coro *coro)
{
	struct runtime *runtime = &snapshot->runtime;
	uint64_t depth = coro->address - coro->sp;
	uint32_t scheduler = coro->scheduler;

	target_clear_cache(runtime->target);
	if (depth < TARGET_PREFETCH_MAX - LAYOUT_STRUCT_MAX)
		target_prefetch(runtime->target, coro->sp,
				coro->address + coro_size_read(runtime));

	bool ok = coro_read(runtime, coro->address, coro) &&
		  coro_has_shape(runtime, coro->address);

	coro->scheduler = scheduler;
	return ok;
}

/* A coroutine that has exited keeps the state "running". */
static enum coro_presence read_once(struct snapshot *snapshot,
				    struct coro *coro)
{
	struct coro_stack stack;

	if (!read_struct(snapshot, coro))
		return CORO_IS_GONE;
	if (coro->state == CORO_RUNNING) {
		coro->has_timeout = false;
		coro->on_cpu =
			coro_read_stack(&snapshot->runtime, coro, &stack) &&
			(stack.in_use || coro->kind == CORO_MAIN);
		return coro->on_cpu ? CORO_IS_ON_CPU : CORO_IS_GONE;
	}
	if (coro->state == CORO_IO_WAIT)
		no_memory_unless(waits_read_poll(snapshot, coro));
	return no_memory_unless(backtrace_take(snapshot, coro, IGNORE_ERROR)) &&
			       !backtrace_is_damaged(coro)
		       ? CORO_IS_PARKED
		       : CORO_IS_GONE;
}

enum coro_presence coro_read_again(struct snapshot *snapshot, struct coro *coro)
{
	enum coro_presence presence = CORO_IS_GONE;

	/* It may have run while it was read, which looks like damage. */
	for (int i = 0; i < READ_TRIES && presence == CORO_IS_GONE; i++)
		presence = read_once(snapshot, coro);
	if (presence != CORO_IS_PARKED) {
		snapshot->trace.frames.count = 0;
		coro->stack = stack_intern(&snapshot->cache->stacks,
					   &snapshot->trace);
		coro->trace_end = TRACE_NO_REGISTERS;
	}
	return no_memory_unless(coro->stack) ? presence : CORO_IS_GONE;
}

bool coro_unwind_copy(struct snapshot *snapshot, struct coro *coro,
		      const struct regs *regs, struct target_window stack)
{
	struct scheduler *scheduler = snapshot_scheduler(snapshot, coro);
	struct target *target = snapshot->runtime.target;
	const struct os_thread *real = scheduler->thread;
	const struct os_thread thread = { .regs = *regs };
	struct coro running = *coro;
	struct coro_stack own;

	if (!coro_read_stack(&snapshot->runtime, coro, &own) ||
	    (own.bounds.high && !stack_holds(&own.bounds, stack.address)))
		return false;
	running.state = CORO_RUNNING;
	running.on_cpu = true;
	running.has_timeout = running.fds_known = false;
	running.fd_count = 0;
	scheduler->thread = &thread;
	target->window = stack;

	bool ok = no_memory_unless(
		backtrace_take(snapshot, &running, IGNORE_ERROR));

	scheduler->thread = real;
	target_clear_cache(target);
	/*
	 * A main coroutine has no bounds, so only its frames can show whose
	 * they are.
	 */
	if (!ok || (!own.bounds.high && backtrace_is_damaged(&running)))
		return false;
	*coro = running;
	return true;
}
