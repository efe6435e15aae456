#include "perf/window/target_view.h"

#include "base/interrupt.h"

static void drop_snapshot(struct view *view)
{
	if (view->snapshot)
		snapshot_fini(view->snapshot);
	free(view->snapshot);
	view->snapshot = NULL;
}

bool view_init(struct view *view, view_attach *attach, struct caveats *caveats,
	       struct error *err)
{
	*view = (struct view){ .target = target_new(caveats, err) };
	if (!view->target || !attach(view->target, err)) {
		view_fini(view);
		view->why_not = *err;
		return false;
	}
	view->snapshot = malloc(sizeof(*view->snapshot));
	if (!view->snapshot)
		error_no_memory(&view->why_not);
	else if (!snapshot_init(view->snapshot, view->target, 0,
				&view->why_not))
		drop_snapshot(view);
	return interrupt_check(err);
}

void view_fini(struct view *view)
{
	personas_fini(&view->personas);
	view->personas = (struct personas){ 0 };
	drop_snapshot(view);
	target_free(view->target);
	view->target = NULL;
}

struct persona view_persona(struct view *view, enum coro_kind kind,
			    uint64_t start, uint64_t arg)
{
	view->personas.snapshot = view->snapshot;
	return view->snapshot ? personas_get(&view->personas,
					     &(struct coro){ .kind = kind,
							     .start = start,
							     .arg = arg })
			      : (struct persona){ 0 };
}
