#include "coro/snapshot.h"

#include "coro/st/enumerate.h"

struct site_cache snapshot_site_cache(struct target *target)
{
	return (struct site_cache){
		.target = target,
		.frameless = { coro_functions[FUNCTION_SAVE],
			       coro_functions[FUNCTION_SWITCH] },
	};
}

void snapshot_cache_init(struct snapshot_cache *cache, struct target *target,
			 const struct runtime *known)
{
	*cache = (struct snapshot_cache){
		.sites = snapshot_site_cache(target),
		.known = known && known->target == target ? known : NULL,
	};
}

void snapshot_cache_fini(struct snapshot_cache *cache)
{
	map_fini(&cache->timeout_places, free);
	stack_pool_fini(&cache->stacks);
	site_cache_fini(&cache->sites);
}

/* Some frame will be where a thread has stopped, which is in the C library. */
static void unpack_ahead(const struct target *target)
{
	array_each (thread, &target->threads) {
		const struct module *module =
			target_module_at(target, thread->regs.value[REG_PC]);

		if (module && module->debug)
			image_prefetch_dwarf(module->debug);
	}
}

bool snapshot_init_sharing(struct snapshot *snapshot,
			   struct snapshot_cache *cache, unsigned detail,
			   struct scan *scan, struct error *err)
{
	*snapshot = snapshot_empty(cache);
	snapshot->detail = detail;
	snapshot->runtime.shared_scan = scan;
	if (!runtime_init(&snapshot->runtime, cache->known, err))
		return false;
	if ((detail & SNAPSHOT_STACKS) && (detail & SNAPSHOT_ALL_FRAMES))
		unpack_ahead(snapshot->runtime.target);
	return enumerate_coroutines(snapshot, err);
}

bool snapshot_init(struct snapshot *snapshot, struct snapshot_cache *cache,
		   unsigned detail, struct error *err)
{
	return snapshot_init_sharing(snapshot, cache, detail, NULL, err);
}

void snapshot_fini(struct snapshot *snapshot)
{
	trace_fini(&snapshot->trace);
	address_index_fini(&snapshot->index);
	array_fini(&snapshot->polled);
	array_fini(&snapshot->damage);
	array_fini(&snapshot->coros);
	runtime_fini(&snapshot->runtime);
}

/* A scheduler whose memory is missing has no clock. */
bool snapshot_time_left(const struct snapshot *snapshot,
			const struct coro *coro, int64_t *out)
{
	const struct scheduler *scheduler = snapshot_scheduler(snapshot, coro);

	*out = (int64_t)(coro->due -
			 (scheduler->clock_at_stop ?: scheduler->clock));
	return coro->has_timeout && scheduler->clock;
}
