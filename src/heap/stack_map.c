#include "heap/stack_map.h"

#include "base/interrupt.h"
#include "coro/backtrace.h"
#include "coro/st/circular_list.h"

enum {
	PAGE = TARGET_BLOCK_SIZE,
	OS_STACK_SIZE = 8 << 20,
	START_UP_SIZE = 2048, /* the frames that call main */
	KEYS = 16,	      /* words of private data after a coroutine */
};

static bool unwind_owner(struct snapshot *snapshot, struct coro *coro,
			 const struct os_thread *thread)
{
	if (coro)
		return backtrace_take(snapshot, coro, &(struct error){ 0 });
	return unwind(&snapshot->sites, &thread->regs, true,
		      &(struct stack_bounds){ 0 }, &snapshot->trace);
}

bool stack_map_unwind(struct stack_map *map, const struct stack_region *region)
{
	if (map->traced != region &&
	    !unwind_owner(map->snapshot, region->coro, region->thread))
		return false;
	map->traced = region;
	return true;
}

/* All that is known of an OS stack is where its frames are. */
static bool add_os_stack(struct stack_map *map, struct coro *coro,
			 const struct os_thread *thread)
{
	const struct trace *trace = &map->snapshot->trace;

	if (!unwind_owner(map->snapshot, coro, thread))
		return false;
	if (!trace->frames.count)
		return true;

	const struct frame *last = array_last(&trace->frames);
	uint64_t high = last->cfa > last->sp ? last->cfa : last->sp;
	uint64_t low = last->sp;

	/* A signal handler may be on another stack. */
	array_each (frame, &trace->frames)
		if (frame->sp < low && low - frame->sp < OS_STACK_SIZE)
			low = frame->sp;
	if (trace->end != TRACE_OUTERMOST)
		warnings_add_damage(
			map->snapshot->sites.target->warnings,
			"the stack of thread %d cannot be unwound to "
			"its end, so what is on it may be misjudged",
			thread ? thread->tid : 0);
	return array_add(&map->regions,
			 (struct stack_region){ low, high + START_UP_SIZE, low,
						high, coro, thread,
						.of_os = true });
}

static bool add_coro(struct stack_map *map, struct coro *coro)
{
	const struct runtime *runtime = &map->snapshot->runtime;
	const struct arch *arch = runtime->target->arch;
	const struct os_thread *thread =
		snapshot_scheduler(map->snapshot, coro)->thread;
	uint64_t end = coro->address + runtime->layout.thread_size +
		       (uint64_t)KEYS * arch->word_size;
	uint64_t low = coro->address;
	uint64_t sp = coro->address;
	struct coro_stack stack;

	if (coro->kind != CORO_MAIN) {
		coro_read_stack(runtime, coro, &stack);
		low = stack.bounds.low;
		sp = thread && !backtrace_uses_context(map->snapshot, coro)
			     ? thread->regs.value[arch->sp]
			     : coro->sp;
		if (!stack_holds(&stack.bounds, sp))
			sp = low;
	} else if (!add_os_stack(map, coro, thread)) {
		return false;
	}
	return array_add(&map->regions,
			 (struct stack_region){ low, end, sp, end, coro,
						.thread = thread });
}

/* The stacks of coroutines that have exited, where State Threads keeps them. */
static bool add_spare_stacks(struct stack_map *map,
			     const struct scheduler *scheduler)
{
	const struct runtime *runtime = &map->snapshot->runtime;
	struct symbol list;
	struct symbol vp;

	if (!runtime->module ||
	    !module_symbol_named(runtime->module, "_st_free_stacks", &list) ||
	    !module_symbol_named(runtime->module, "_st_this_vp", &vp))
		return true;
	if (list.thread_local)
		list.address += scheduler->address - vp.address;
	for (struct ring ring =
		     ring_start(runtime->target, list.address, RING_FORWARD);
	     !interrupt_pending && ring_next(&ring);) {
		uint64_t record = ring.at - runtime->layout.at[STACK_LINKS];
		struct stack_region spare = { 0 };

		if (runtime_read(runtime, record, STACK_VADDR, &spare.low) &&
		    runtime_read(runtime, record, STACK_TOP, &spare.high) &&
		    spare.high - spare.low <= INT32_MAX &&
		    !array_add(&map->regions, spare))
			return false;
	}
	return true;
}

/* The blocks of the modules that were there at the start adjoin the pointer. */
static bool add_tls(struct stack_map *map, const struct os_thread *thread)
{
	const struct target *target = map->snapshot->sites.target;
	uint64_t low = thread->regs.value[REG_THREAD_POINTER];
	uint64_t size = 0;

	if (!regs_has(&thread->regs, REG_THREAD_POINTER) || !low)
		return true;
	array_each (module, &target->modules)
		size += module->image->tls.p_memsz + module->image->tls.p_align;
	if (target->arch->tls_style == TLS_BELOW_POINTER)
		low -= size;
	return array_add(&map->regions,
			 (struct stack_region){ low, low + size, low,
						low + size, .thread = thread,
						.is_tls = true });
}

static bool add_thread(struct stack_map *map, const struct os_thread *thread)
{
	if (!target_thread_is_real(map->snapshot->sites.target, thread))
		return true;
	if (!add_tls(map, thread))
		return false;
	array_each (scheduler, &map->snapshot->runtime.schedulers)
		if (scheduler->thread == thread)
			return true;
	return add_os_stack(map, NULL, thread);
}

bool stack_map_init(struct stack_map *map, struct snapshot *snapshot,
		    struct error *err)
{
	bool ok = true;

	*map = (struct stack_map){ .snapshot = snapshot };
	array_each (coro, &snapshot->coros)
		ok = ok && !interrupt_pending && add_coro(map, coro);
	array_each (scheduler, &snapshot->runtime.schedulers)
		ok = ok && add_spare_stacks(map, scheduler);
	array_each (thread, &snapshot->sites.target->threads)
		ok = ok && !interrupt_pending && add_thread(map, thread);
	array_sort(&map->regions, array_by_address);
	return interrupt_check(err) && (ok || error_no_memory(err));
}

void stack_map_fini(struct stack_map *map)
{
	array_fini(&map->regions);
}

const struct stack_region *stack_map_at(const struct stack_map *map,
					uint64_t address)
{
	const struct stack_region *region = array_floor(&map->regions, address);

	return region && address < region->high ? region : NULL;
}

const struct stack_region *stack_map_above(struct stack_map *map,
					   uint64_t address)
{
	if (!map->regions.count)
		return NULL;

	struct stack_region *region = array_floor(&map->regions, address);

	region = region ? region + 1 : map->regions.items;
	if (region == map->regions.items + map->regions.count ||
	    !region->of_os || region->high - address > OS_STACK_SIZE ||
	    address <= region->gap)
		return NULL;

	/* A guard page or unmapped memory lies below each. */
	for (uint64_t word; region->low - address > PAGE; region->low -= PAGE)
		if (!target_read_word(map->snapshot->sites.target,
				      region->low - PAGE, &word)) {
			region->gap = region->low - PAGE;
			return NULL;
		}
	return region;
}
