#include "export/profile/paths.h"

#include "base/intern_pool.h"
#include "base/no_memory.h"

static const char *name_of(struct paths *paths,
			   const struct profile_frame *frame)
{
	AUTO_TEXT struct text name = { 0 };

	profile_write_name(frame, &name);
	if (frame->kernel)
		text_add(&name, PATH_KERNEL_MARK);
	for (size_t i = 0; i < name.length; i++)
		if (name.data[i] == ';')
			name.data[i] = ':';

	const struct pooled *kept =
		pool_intern(&paths->names, text_string(&name), name.length);

	return kept ? kept->bytes : NULL;
}

static bool add_frame(struct paths *paths, struct path *path,
		      const struct profile_frame *frame)
{
	const char *name = map_get(&paths->names_by_frame, (uintptr_t)frame);

	if (!name) {
		name = name_of(paths, frame);
		if (!name || !map_put(&paths->names_by_frame, (uintptr_t)frame,
				      (void *)name))
			return false;
	}
	path->names[path->depth++] = name;
	return true;
}

/* ROOT may be NULL. */
static bool add_path(struct paths *paths, const struct profile_frame *root,
		     const struct profile_stack *stack)
{
	static const struct profile_frame none = { .function = "[no frames]" };
	const char **names = calloc(stack->depth + 2, sizeof(*names));

	if (!names ||
	    !array_add(&paths->list, (struct path){ stack->count, 0, names })) {
		free(names);
		return false;
	}

	struct path *path = array_last(&paths->list);

	paths->total += stack->count;
	if (root && !add_frame(paths, path, root))
		return false;
	for (size_t i = stack->depth; i--;)
		if (!add_frame(paths, path, stack->frames[i]))
			return false;
	return stack->depth || add_frame(paths, path, &none);
}

size_t path_shared(const struct path *a, const struct path *b)
{
	size_t shared = 0;

	while (shared < a->depth && shared < b->depth &&
	       a->names[shared] == b->names[shared])
		shared++;
	return shared;
}

static int by_names(const void *left, const void *right)
{
	const struct path *a = left;
	const struct path *b = right;
	size_t shared = path_shared(a, b);

	if (shared == a->depth || shared == b->depth)
		return COMPARE(a->depth, b->depth);
	return strcmp(a->names[shared], b->names[shared]);
}

static void merge_equal(struct paths *paths)
{
	struct path *kept = paths->list.items;
	size_t count = 0;

	array_each (path, &paths->list) {
		if (count && by_names(&kept[count - 1], path) == 0) {
			kept[count - 1].count += path->count;
			free(path->names);
		} else {
			kept[count++] = *path;
		}
	}
	paths->list.count = count;
}

void paths_init(struct paths *paths, const struct profile *profile)
{
	struct profile_frame roots[PROFILE_KINDS_MAX] = { 0 };

	*paths = (struct paths){ 0 };
	for (unsigned i = 0; i < profile->kind_count; i++)
		roots[i].function = profile->kinds[i].name;
	array_each (item, &profile->stacks) {
		const struct profile_stack *stack = *item;

		if (stack->count &&
		    !add_path(paths,
			      profile->kind_count > 1 ? &roots[stack->kind]
						      : NULL,
			      stack)) {
			no_memory_note();
			paths_fini(paths);
			paths->total = 0;
			return;
		}
	}
	array_sort(&paths->list, by_names);
	merge_equal(paths);
}

void paths_fini(struct paths *paths)
{
	array_each (path, &paths->list)
		free(path->names);
	array_fini(&paths->list);
	pool_fini(&paths->names);
	map_fini(&paths->names_by_frame, NULL);
}
