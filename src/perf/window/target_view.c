#include "perf/window/target_view.h"

#include "base/interrupt.h"

bool view_init(struct view *view, view_attach *attach,
	       const struct runtime *known, unsigned detail,
	       struct warnings *warnings, struct error *err)
{
	*view = (struct view){ .target = target_new(warnings, err) };
	if (view->target && !(detail & SNAPSHOT_WAITS))
		view->target->stop_scope = detail == SNAPSHOT_NO_FRAMES
						   ? STOP_SCOPE_STATES
						   : STOP_SCOPE_STACKS;
	if (!view->target || !attach(view->target, err)) {
		view_fini(view);
		view->why_not = *err;
		return false;
	}
	snapshot_cache_init(&view->cache, view->target, known);
	if (snapshot_init(&view->storage, &view->cache, detail, &view->why_not))
		view->snapshot = &view->storage;
	return interrupt_check(err);
}

void view_fini(struct view *view)
{
	identities_fini(&view->identities);
	snapshot_fini(&view->storage);
	snapshot_cache_fini(&view->cache);
	target_free(view->target);
	*view = (struct view){ .why_not = view->why_not };
}

struct identity view_identity(struct view *view, enum coro_kind kind,
			      uint64_t start, uint64_t arg)
{
	view->identities.snapshot = view->snapshot;
	return view->snapshot ? identities_get(&view->identities,
					       &(struct coro){ .kind = kind,
							       .start = start,
							       .arg = arg })
			      : (struct identity){ 0 };
}
