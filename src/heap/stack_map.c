#include "heap/stack_map.h"

#include "base/interrupt.h"
#include "coro/backtrace.h"

enum {
	PAGE = TARGET_BLOCK_SIZE,
	OS_STACK_SIZE = 8 << 20,
	START_UP_SIZE = 2048, /* the frames that call main */
};

static bool unwind_owner(struct snapshot *snapshot, struct coro *coro,
			 const struct os_thread *thread)
{
	if (coro)
		return backtrace_take(snapshot, coro, IGNORE_ERROR);
	return snapshot_unwind_thread(snapshot, thread, &snapshot->trace);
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
			map->snapshot->runtime.target->warnings,
			"the stack of thread %d cannot be unwound to "
			"its end, so what is on it may be misjudged",
			thread ? thread->tid : 0);
	return array_add(&map->regions,
			 (struct stack_region){ low, high + START_UP_SIZE, low,
						high, coro, thread,
						.of_os = true });
}

static bool add_coro(struct stack_map *map, const struct coro_extent *extent)
{
	const struct runtime *runtime = &map->snapshot->runtime;
	const struct stack_bounds *bounds = &extent->stack.bounds;
	struct coro *coro = extent->coro;
	const struct os_thread *thread =
		snapshot_scheduler(map->snapshot, coro)->thread;
	uint64_t end = coro->address + coro_memory_size(runtime);
	uint64_t low = coro->address;
	uint64_t sp = coro->address;

	if (coro->kind != CORO_MAIN) {
		low = bounds->low;
		sp = thread && !backtrace_uses_context(map->snapshot, coro)
			     ? thread->regs.value[runtime->target->arch->sp]
			     : coro->sp;
		if (!stack_holds(bounds, sp))
			sp = low;
	} else if (!add_os_stack(map, coro, thread)) {
		return false;
	}
	return array_add(&map->coros,
			 (struct stack_region){ low, end, sp, end, coro,
						.thread = thread });
}

/* A stack that an exited coroutine has left for reuse. All of it is stale. */
static bool add_free_stack(void *context, uint64_t low, uint64_t high,
			   struct error *err)
{
	struct stack_map *map = context;

	return array_add(&map->regions,
			 (struct stack_region){ low, .high = high }) ||
	       error_no_memory(err);
}

/* The blocks of the modules that were there at the start adjoin the pointer. */
static bool add_tls(struct stack_map *map, const struct os_thread *thread)
{
	const struct target *target = map->snapshot->runtime.target;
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
	if (!target_thread_is_real(map->snapshot->runtime.target, thread))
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
	bool ok = snapshot_index_stacks(snapshot);

	*map = (struct stack_map){ .snapshot = snapshot };
	array_each (extent, &snapshot->index.sorted)
		ok = ok && !interrupt_pending && add_coro(map, extent);
	if (ok && !runtime_each_free_stack(&snapshot->runtime, add_free_stack,
					   map, err))
		return false;
	array_each (thread, &snapshot->runtime.target->threads)
		ok = ok && !interrupt_pending && add_thread(map, thread);
	array_sort(&map->regions, array_by_address);
	return interrupt_check(err) && (ok || error_no_memory(err));
}

void stack_map_fini(struct stack_map *map)
{
	array_fini(&map->coros);
	array_fini(&map->regions);
}

const struct stack_region *stack_map_at(const struct stack_map *map,
					uint64_t address)
{
	const struct coro_extent *extent =
		map->coros.count ? snapshot_extent_at(map->snapshot, address)
				 : NULL;
	const struct stack_region *region =
		extent ? &map->coros.items[extent -
					   map->snapshot->index.sorted.items]
		       : array_floor(&map->regions, address);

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

	const struct coro_extent *next =
		snapshot_extent_above(map->snapshot, address);

	if (next && next->address < region->low)
		return NULL;

	/* A guard page or unmapped memory lies below each. */
	for (uint64_t word; region->low - address > PAGE; region->low -= PAGE)
		if (!target_read_word(map->snapshot->runtime.target,
				      region->low - PAGE, &word)) {
			region->gap = region->low - PAGE;
			return NULL;
		}
	return region;
}
