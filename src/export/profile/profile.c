#include "export/profile/profile.h"

#include "base/intern_pool.h"

void profile_fini(struct profile *profile)
{
	array_fini_owned(&profile->stacks);
	map_fini(&profile->stacks_by_hash, NULL);
	pool_fini(&profile->frames_by_hash);
	pool_fini(&profile->strings_by_hash);
}

/* OUT stays NULL for a string that is NULL or empty. */
static bool keep_string(struct profile *profile, const char *string,
			const char **out)
{
	if (!string || !*string)
		return true;
	*out = pool_string(&profile->strings_by_hash, string);
	return *out != NULL;
}

const struct profile_frame *profile_intern(struct profile *profile,
					   const struct profile_frame *frame)
{
	struct profile_frame copy;

	/* The pool compares the padding too, so zero it. */
	memset(&copy, 0, sizeof(copy));
	copy.pc = frame->pc;
	copy.offset = frame->offset;
	copy.line = frame->line;
	copy.inlined = frame->inlined;
	copy.signal = frame->signal;
	copy.kernel = frame->kernel;
	if (!keep_string(profile, frame->function, &copy.function) ||
	    !keep_string(profile, frame->file, &copy.file) ||
	    !keep_string(profile, frame->module, &copy.module))
		return NULL;

	const struct pooled *kept =
		pool_intern(&profile->frames_by_hash, &copy, sizeof(copy));

	return kept ? (const void *)kept->bytes : NULL;
}

static struct profile_stack *
find_stack(struct profile *profile, unsigned kind,
	   const struct profile_frame *const *frames, size_t depth)
{
	size_t size = depth * sizeof(struct profile_frame *);
	uint64_t hash = kind;

	for (size_t i = 0; i < depth; i++)
		hash = hash_mix(hash ^ (uintptr_t)frames[i]);

	struct profile_stack *first = map_get(&profile->stacks_by_hash, hash);

	for (struct profile_stack *stack = first; stack; stack = stack->next)
		if (stack->kind == kind && stack->depth == depth &&
		    (!size || memcmp(stack->frames, frames, size) == 0))
			return stack;

	struct profile_stack *stack = malloc(sizeof(*stack) + size);

	if (!stack || !array_add(&profile->stacks, stack)) {
		free(stack);
		return NULL;
	}
	*stack = (struct profile_stack){ .kind = kind,
					 .depth = depth,
					 .frames = (void *)(stack + 1),
					 .next = first };
	if (size)
		memcpy(stack->frames, frames, size);
	return map_put(&profile->stacks_by_hash, hash, stack) ? stack : NULL;
}

bool profile_add(struct profile *profile, unsigned kind,
		 const struct profile_frame *const *frames, size_t depth,
		 uint64_t count, uint64_t weight)
{
	struct profile_stack *stack = find_stack(profile, kind, frames, depth);

	if (!stack)
		return false;
	stack->count += count;
	stack->weight += weight;
	return true;
}

static int by_kind_and_count(const void *left, const void *right)
{
	const struct profile_stack *a = *(void *const *)left;
	const struct profile_stack *b = *(void *const *)right;

	if (a->kind != b->kind)
		return COMPARE(a->kind, b->kind);
	if (a->count != b->count)
		return COMPARE(b->count, a->count);
	for (size_t i = 0; i < a->depth && i < b->depth; i++)
		if (a->frames[i]->pc != b->frames[i]->pc)
			return COMPARE(a->frames[i]->pc, b->frames[i]->pc);
	return COMPARE(a->depth, b->depth);
}

void profile_sort(struct profile *profile)
{
	array_sort(&profile->stacks, by_kind_and_count);
}

void profile_write_name(const struct profile_frame *frame, struct text *out)
{
	if (frame->signal) {
		text_add(out, "<signal handler called>");
	} else if (frame->function) {
		text_add_printable(out, frame->function);
	} else if (frame->module) {
		text_add_between(out, "", path_name(frame->module), "+");
		text_add_hex(out, frame->offset);
	} else {
		text_add_hex(out, frame->pc);
	}
}
