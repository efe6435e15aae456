#include "coro/st/schedulers.h"

#include "base/interrupt.h"
#include "coro/coro.h"
#include "coro/st/infer_layout.h"
#include "coro/st/shape_search.h"
#include "inferior/tls.h"

enum {
	SCHEDULERS_MAX = 4096
};

struct finder {
	struct runtime *runtime;
	const struct scheduler_variables *variables;
	bool unsure; /* some thread may have a scheduler that was not found */
};

/* Read what can be read of the scheduler at VP. */
static struct scheduler read_scheduler(const struct finder *finder, uint64_t vp)
{
	const struct scheduler_variables *variables = finder->variables;
	const struct runtime *runtime = finder->runtime;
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

static bool add(struct finder *finder, uint64_t vp,
		const struct os_thread *thread, struct error *err)
{
	struct runtime *runtime = finder->runtime;
	struct scheduler scheduler = read_scheduler(finder, vp);

	scheduler.thread = thread;
	if (runtime->schedulers.count == SCHEDULERS_MAX)
		return error_set(err,
				 "there are more than %d schedulers, which is "
				 "past the limit",
				 SCHEDULERS_MAX);
	return array_add(&runtime->schedulers, scheduler) ||
	       error_no_memory(err);
}

/* Whether VP and its idle coroutine name each other. */
static bool is_recognisable(struct runtime *runtime, uint64_t vp)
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
static bool add_certain(struct finder *finder, uint64_t vp,
			const struct os_thread *thread, struct error *err)
{
	struct runtime *runtime = finder->runtime;
	uint64_t block = vp - finder->variables->vp.address;
	uint64_t current;

	if (!target_read_word(runtime->target,
			      block + finder->variables->current.address,
			      &current)) {
		runtime->memory_missing = finder->unsure = true;
		return true;
	}

	bool recognised = is_recognisable(runtime, vp);

	if (!current && !recognised)
		return true;

	/* With damage, the other coroutines may still give a layout. */
	if (!runtime->layout.thread_size && !search_shapes(runtime, err))
		return false;
	if (!runtime->layout.thread_size)
		return error_set(err,
				 "State Threads has no debug information here, "
				 "and its memory fits no known layout");
	return add(finder, vp, thread, err);
}

static bool add_of_thread(struct finder *finder, const struct os_thread *thread,
			  struct error *err)
{
	struct runtime *runtime = finder->runtime;
	uint64_t offset = finder->variables->vp.address;
	uint64_t blocks[TLS_BLOCKS_MAX];
	size_t count = tls_candidates(runtime->target, thread, runtime->module,
				      blocks);

	finder->unsure |= !count;
	if (count && runtime->module->is_program)
		return add_certain(finder, blocks[0] + offset, thread, err);
	for (size_t i = 0; i < count; i++)
		if (is_recognisable(runtime, blocks[i] + offset))
			return add(finder, blocks[i] + offset, thread, err);
	return true;
}

static bool find_by_variables(struct finder *finder, struct error *err)
{
	struct runtime *runtime = finder->runtime;
	const struct target *target = runtime->target;

	if (!finder->variables->vp.thread_local)
		return add_certain(finder, finder->variables->vp.address, NULL,
				   err);
	array_each (thread, &target->threads)
		if (!interrupt_check(err) ||
		    !add_of_thread(finder, thread, err))
			return false;
	finder->unsure |= !runtime->schedulers.count || target->threads_lost;
	return true;
}

/*
 * In a damaged core, a parked coroutine may be the last trace of its scheduler.
 */
static bool vouches_for(const struct runtime *runtime, const struct coro *coro,
			uint64_t vp)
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
		return runtime->target->warnings->damage;
	if (coro->kind == CORO_IDLE)
		return idle == coro->address;
	return idle && runtime->target->warnings->damage &&
	       !coro_has_shape(runtime, idle);
}

static bool find_by_shapes(struct finder *finder, struct error *err)
{
	struct runtime *runtime = finder->runtime;

	if (!search_shapes(runtime, err))
		return false;
	array_each (shape, &runtime->shapes) {
		uint64_t vp = coro_last_scheduler(runtime, *shape);
		struct coro coro;

		if (!interrupt_check(err))
			return false;
		if (vp && !runtime_scheduler_at(runtime, vp) &&
		    coro_read(runtime, *shape, &coro) &&
		    vouches_for(runtime, &coro, vp) &&
		    !add(finder, vp, NULL, err))
			return false;
	}
	return true;
}

bool schedulers_find(struct runtime *runtime,
		     const struct scheduler_variables *variables,
		     struct error *err)
{
	struct finder finder = { runtime, variables, !variables->vp.name };

	if (variables->vp.name && !find_by_variables(&finder, err))
		return false;
	return !finder.unsure || find_by_shapes(&finder, err);
}
