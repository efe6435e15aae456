#include "export/profile/flame.h"

#include "base/no_memory.h"

static bool add_boxes(struct flame *flame)
{
	size_t open[FLAME_ROWS_MAX] = { 0 }; /* the latest box at each depth */
	const struct paths *paths = &flame->paths;
	uint64_t start = 0;

	if (paths->total &&
	    !array_add(&flame->boxes,
		       (struct flame_box){ "all", 0, paths->total, 0 }))
		return false;
	array_each (path, &paths->list) {
		size_t shared = start ? path_shared(path - 1, path) : 0;

		for (unsigned i = 0; i < path->depth && i < FLAME_ROWS_MAX;
		     i++) {
			if (i >= shared) {
				struct flame_box box = { path->names[i], start,
							 0, i + 1 };

				open[i] = flame->boxes.count;
				if (!array_add(&flame->boxes, box))
					return false;
			}
			flame->boxes.items[open[i]].count += path->count;
		}
		start += path->count;
		if (path->depth > flame->deepest)
			flame->deepest = path->depth;
	}
	return true;
}

void flame_init(struct flame *flame, const struct profile *profile)
{
	*flame = (struct flame){ .min_count = 1 };
	paths_init(&flame->paths, profile);
	no_memory_unless(add_boxes(flame));

	/* A single unusual stack can matter, so drop boxes only if we must. */
	while (flame->boxes.count > FLAME_BOXES_MAX) {
		flame->min_count *= 2;
		array_keep_if(box, &flame->boxes,
			      box->count >= flame->min_count);
	}
	array_each (box, &flame->boxes)
		if (box->row >= flame->rows)
			flame->rows = box->row + 1;
}

void flame_fini(struct flame *flame)
{
	array_fini(&flame->boxes);
	paths_fini(&flame->paths);
}
