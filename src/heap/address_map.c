#include "heap/address_map.h"

#include "base/interrupt.h"
#include "heap/asan_frame.h"

const char *place_kind_name(enum place_kind kind)
{
	static const char *const names[] = { "heap", "global", "coroutine",
					     "thread" };

	return names[kind];
}

bool address_map_init(struct address_map *map, struct snapshot_cache *cache,
		      struct snapshot *snapshot, struct error *err)
{
	struct target *target = cache->sites.target;

	*snapshot = snapshot_empty(cache);
	*map = (struct address_map){ .target = target,
				     .sanitizer = target_sanitizer(target),
				     .snapshot = snapshot };
	map->has_fake_frames = asan_frame_may_be_fake(target, map->sanitizer);
	if (!module_has_symbols(target_program(target)))
		warnings_add_damage(
			target->warnings,
			"the program has no symbols, so its own "
			"classes and globals are unknown; give GDB a "
			"copy that is not stripped");
	if (!target->memory->each_written)
		warnings_add_damage(target->warnings,
				    "a remote target is searched slowly, and "
				    "only where pointers lead; use a core or a "
				    "local process to search all memory");
	array_each (module, &target->modules)
		if (!module->image->elf && !module->is_program)
			warnings_add_damage(
				target->warnings,
				"the %s that the target loaded is not here, so "
				"its classes are unknown; `set sysroot` to a "
				"copy of the target's files",
				module->path);
	hierarchy_init(&map->hierarchy, target);
	map->allocator = allocator_new(target, &map->window);
	return hierarchy_check(&map->hierarchy, err);
}

void address_map_fini(struct address_map *map)
{
	allocator_free(map->allocator);
	stack_map_fini(&map->stacks);
	hierarchy_fini(&map->hierarchy);
}

/* A target without coroutines is not an error here. */
static bool take_snapshot(struct address_map *map, struct scan *shared,
			  struct error *err)
{
	struct snapshot *snapshot = map->snapshot;

	if (runtime_may_be_in(map->target)) {
		if (snapshot_init_sharing(snapshot, snapshot->cache, 0, shared,
					  err))
			return true;
		if (err->kind == ERROR_INTERRUPTED)
			return false;
		if (!snapshot->runtime.absent)
			warnings_add_damage(
				map->target->warnings,
				"the coroutines' stacks are unknown: %s",
				err->text);
		snapshot_fini(snapshot);
	}
	*snapshot = snapshot_empty(snapshot->cache);
	return true;
}

/* If finding the stacks takes a pass, SHARED shares it, unless NULL. */
static bool find_stacks(struct address_map *map, struct scan *shared,
			struct error *err)
{
	if (!map->has_stacks)
		map->has_stacks =
			take_snapshot(map, shared, err) &&
			stack_map_init(&map->stacks, map->snapshot, err);
	return map->has_stacks;
}

bool address_map_find_stacks(struct address_map *map, struct error *err)
{
	return find_stacks(map, NULL, err);
}

bool address_map_pass(struct address_map *map, struct scan *scan,
		      struct error *err)
{
	return find_stacks(map, scan, err) &&
	       (scan->was_companion || scan_memory(scan, err));
}

static void leave_window(struct scan *scan)
{
	allocator_walk_window(
		((struct address_map_scan *)scan)->map->allocator);
}

bool address_map_scan(struct address_map_scan *scan, struct error *err)
{
	struct address_map *map = scan->map;

	scan->scan.target = map->target;
	scan->scan.window = &map->window;
	/* That helps only if memory is scanned in address order. */
	scan->scan.leave =
		map->target->memory->each_written ? leave_window : NULL;

	bool ok = address_map_pass(map, &scan->scan, err);

	array_each (hit, &scan->postponed)
		ok = ok && interrupt_check(err) &&
		     (scan->scan.done ||
		      scan->scan.visit(&scan->scan, *hit, err));
	array_fini(&scan->postponed);
	return ok && hierarchy_check(&map->hierarchy, err);
}

bool address_map_postpone(struct address_map_scan *scan, struct scan_hit hit,
			  struct error *err)
{
	return array_add(&scan->postponed, hit) || error_no_memory(err);
}

/*
 * A small chunk is too small to be a stack. It could be a main coroutine's
 * struct, but not if it is freed or starts with a vtable pointer.
 */
bool address_map_is_final(struct address_map *map, const struct place *place)
{
	const struct chunk *chunk = &place->chunk;

	return map->has_stacks ||
	       (chunk->size && chunk->size < TARGET_BLOCK_SIZE &&
		(chunk->state == CHUNK_FREED ||
		 address_map_vptr(map, chunk->start)));
}

/* Vtables, RTTI, the GOT and compiler constants do not count as variables. */
static struct place place_global(const struct module *module, uint64_t address)
{
	struct place place = { PLACE_GLOBAL,
			       { .state = CHUNK_OVERHEAD },
			       .module = module };
	struct symbol symbol;

	if (!module_variable_at(module, address, &symbol)) {
		if (!module->image->elf ||
		    (!module_has_symbols(module) &&
		     (module_is_in_section(module, ".data", address) ||
		      module_is_in_section(module, ".bss", address))))
			place.chunk.state = CHUNK_LIVE;
	} else if (!string_starts(symbol.name, "_ZT")) {
		place.symbol = symbol.name;
		place.chunk = (struct chunk){ CHUNK_LIVE, symbol.address,
					      .size = symbol.size };
	}
	return place;
}

static struct place place_on_stack(const struct stack_region *region,
				   uint64_t address)
{
	struct place place = {
		region->coro ? PLACE_COROUTINE : PLACE_THREAD,
		{ CHUNK_LIVE, region->live_low,
		  .size = region->live_high - region->live_low },
		.region = region,
	};

	if (!chunk_holds(&place.chunk, address))
		place.chunk = (struct chunk){ .state = CHUNK_OVERHEAD };
	return place;
}

/* A fake frame belongs to the stack that holds the real frame of its call. */
static struct place place_in_fake_frame(struct address_map *map,
					const struct fake_frame *fake)
{
	if (fake->returned)
		return (struct place){ PLACE_HEAP,
				       .chunk.state = CHUNK_OVERHEAD };

	const struct stack_region *region =
		stack_map_at(&map->stacks, fake->real_sp)
			?: stack_map_above(&map->stacks, fake->real_sp);

	if (!region || !region->live_high)
		return (struct place){ .kind = PLACE_HEAP };
	return (struct place){
		region->coro ? PLACE_COROUTINE : PLACE_THREAD,
		{ CHUNK_LIVE, fake->base, .size = fake->size },
		.region = region,
	};
}

struct place address_map_place(struct address_map *map, uint64_t address)
{
	const struct stack_region *region = stack_map_at(&map->stacks, address);

	if (region)
		return place_on_stack(region, address);

	struct chunk chunk = allocator_chunk_at(map->allocator, address);
	const struct module *module =
		chunk.state == CHUNK_OVERHEAD
			? NULL
			: target_module_at(map->target, address);

	if (module)
		return place_global(module, address);
	if (chunk.maybe_cached && address_map_vptr(map, chunk.start))
		chunk.state = CHUNK_LIVE;

	struct fake_frame fake;

	if (!chunk.state && map->has_fake_frames &&
	    asan_frame_fake_at(map->target, address, &fake))
		return place_in_fake_frame(map, &fake);
	if (!chunk.state && (region = stack_map_above(&map->stacks, address)))
		return place_on_stack(region, address);
	return (struct place){ PLACE_HEAP, .chunk = chunk };
}
