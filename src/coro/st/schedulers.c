#include "coro/st/schedulers.h"

#include "base/interrupt.h"
#include "coro/st/infer_layout.h"
#include "coro/st/shape_search.h"
#include "coro/st/structs.h"
#include "inferior/live/process.h"
#include "inferior/tls.h"

enum { SCHEDULERS_MAX = 4096 };

struct scheduler *runtime_scheduler_at(struct runtime *runtime,
				       uint64_t address)
{
	array_each (scheduler, &runtime->schedulers)
		if (scheduler->address == address)
			return scheduler;
	return NULL;
}

uint64_t scheduler_current_at(const struct runtime *runtime,
			      const struct scheduler *scheduler)
{
	const struct scheduler_variables *variables = &runtime->variables;

	return variables->current.name
		       ? scheduler->address - variables->vp.address +
				 variables->current.address
		       : 0;
}

/* Read what can be read of the scheduler at VP. */
static struct scheduler read_scheduler(const struct runtime *runtime,
				       uint64_t vp)
{
	const struct scheduler_variables *variables = &runtime->variables;
	struct target *target = runtime->target;
	struct scheduler scheduler = { .address = vp, .active = -1 };
	uint64_t block = vp - variables->vp.address;
	uint64_t active;

	if (variables->active.name &&
	    target_read_uint(target, block + variables->active.address, 4,
			     &active))
		scheduler.active = (int32_t)active;
	if (variables->current.name)
		target_read_word(target, block + variables->current.address,
				 &scheduler.current);
	runtime_read(runtime, vp, VP_IDLE_THREAD, &scheduler.idle);
	target_read_uint(target, vp + runtime->layout.at[VP_LAST_CLOCK], 8,
			 &scheduler.clock);
	return scheduler;
}

static bool add(struct runtime *runtime, uint64_t vp,
		const struct os_thread *thread, struct error *err)
{
	struct scheduler scheduler = read_scheduler(runtime, vp);

	scheduler.thread = thread;
	if (runtime->schedulers.count == SCHEDULERS_MAX)
		return error_set(
			err,
			"there are more than %d schedulers, which is past the limit",
			SCHEDULERS_MAX);
	return array_add(&runtime->schedulers, scheduler) ||
	       error_no_memory(err);
}

/* Whether VP and its idle coroutine name each other. */
static bool has_idle_coroutine(struct runtime *runtime, uint64_t vp)
{
	uint64_t idle;

	/* Its first member is the idle coroutine in every layout. */
	if (!target_read_word(runtime->target, vp, &idle) || !idle ||
	    (!runtime->layout.thread_size &&
	     !infer_from_coroutine(runtime->target, idle, &runtime->layout)))
		return false;
	return coro_last_scheduler(runtime, idle) == vp;
}

/* The scheduler is certainly at VP, if st_init has made one. */
static bool add_at_known_address(struct runtime *runtime, uint64_t vp,
				 const struct os_thread *thread,
				 struct error *err)
{
	uint64_t block = vp - runtime->variables.vp.address;
	uint64_t current;

	if (!target_read_word(runtime->target,
			      block + runtime->variables.current.address,
			      &current)) {
		runtime->memory_missing = true;
		return true;
	}

	bool recognised = has_idle_coroutine(runtime, vp);

	if (!current && !recognised)
		return true;

	/* With damage, the other coroutines may still give a layout. */
	if (!runtime->layout.thread_size && !search_shapes(runtime, err))
		return false;
	if (!runtime->layout.thread_size)
		return error_set(err,
				 "State Threads has no debug information here, "
				 "and its memory fits no known layout");
	return add(runtime, vp, thread, err);
}

/*
 * A thread that is not stopped does not show its thread pointer, so try those
 * that it could have. True if the thread is known to have no scheduler.
 */
static bool guess_thread_pointer(struct runtime *runtime,
				 struct os_thread *thread)
{
	enum { REACH = 4096, ALIGNMENT = 16 };
	uint64_t near =
		process_thread_record(thread->tid) & -(uint64_t)ALIGNMENT;
	uint64_t blocks[TLS_BLOCKS_MAX];

	for (uint64_t at = near - REACH; near && at < near + REACH;
	     at += ALIGNMENT) {
		regs_set(&thread->regs, REG_THREAD_POINTER, at);
		for (size_t i = tls_candidates(runtime->target, thread,
					       runtime->module, blocks);
		     i-- > 0;)
			if (has_idle_coroutine(
				    runtime,
				    blocks[i] + runtime->variables.vp.address))
				return false;
	}
	thread->regs.known &= ~reg_bit(REG_THREAD_POINTER);
	return near;
}

static bool add_of_thread(struct runtime *runtime, struct os_thread *thread,
			  bool *unsure, struct error *err)
{
	if (runtime->target->kind == TARGET_PROCESS &&
	    !regs_has(&thread->regs, REG_THREAD_POINTER) &&
	    guess_thread_pointer(runtime, thread))
		return true;

	uint64_t offset = runtime->variables.vp.address;
	uint64_t blocks[TLS_BLOCKS_MAX];
	size_t count = tls_candidates(runtime->target, thread, runtime->module,
				      blocks);

	*unsure |= !count;
	if (count && runtime->module->is_program)
		return add_at_known_address(runtime, blocks[0] + offset, thread,
					    err);
	for (size_t i = 0; i < count; i++)
		if (has_idle_coroutine(runtime, blocks[i] + offset))
			return add(runtime, blocks[i] + offset, thread, err);
	return true;
}

/* Set *UNSURE if some thread may have a scheduler that was not found. */
static bool find_by_variables(struct runtime *runtime, bool *unsure,
			      struct error *err)
{
	const struct target *target = runtime->target;

	if (!runtime->variables.vp.thread_local)
		return add_at_known_address(
			runtime, runtime->variables.vp.address, NULL, err);
	array_each (thread, &target->threads)
		if (!interrupt_check(err) ||
		    !add_of_thread(runtime, thread, unsure, err))
			return false;
	*unsure |= !runtime->schedulers.count || target->threads_lost;
	return true;
}

/* Whether CORO shows that VP is a scheduler, even if VP's memory is damaged. */
static bool points_to_scheduler(const struct runtime *runtime,
				const struct coro *coro, uint64_t vp)
{
	struct coro_stack stack;
	uint64_t idle;

	bool parked = coro->state >= CORO_IO_WAIT && coro->state != CORO_ZOMBIE;

	if (!parked && coro->kind != CORO_IDLE)
		return false;
	if (coro->kind == CORO_MAIN ||
	    !coro_read_stack(runtime, coro, &stack) || !stack.in_use)
		return false;
	if (!runtime_read(runtime, vp, VP_IDLE_THREAD, &idle))
		return runtime->damaged;
	if (coro->kind == CORO_IDLE)
		return idle == coro->address;
	return idle && runtime->damaged && !coro_has_shape(runtime, idle);
}

static bool find_by_shapes(struct runtime *runtime, struct error *err)
{
	if (!search_shapes(runtime, err))
		return false;
	array_each (shape, &runtime->shapes) {
		uint64_t vp = coro_last_scheduler(runtime, *shape);
		struct coro coro;

		if (!interrupt_check(err))
			return false;
		if (vp && !runtime_scheduler_at(runtime, vp) &&
		    coro_read(runtime, *shape, &coro) &&
		    points_to_scheduler(runtime, &coro, vp) &&
		    !add(runtime, vp, NULL, err))
			return false;
	}
	return true;
}

bool schedulers_find(struct runtime *runtime, struct error *err)
{
	bool unsure = !runtime->variables.vp.name;

	if (!unsure && !find_by_variables(runtime, &unsure, err))
		return false;
	return (!unsure && !runtime->memory_missing) ||
	       find_by_shapes(runtime, err);
}
