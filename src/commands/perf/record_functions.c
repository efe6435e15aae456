/* pmu_record's table of functions, with their self and total samples. */
#include "base/intern_pool.h"
#include "commands/perf/record_report.h"
#include "output/columns.h"

struct function_row {
	const char *name;
	const struct profile_frame *frame; /* any one of its frames */
	const struct profile_stack *last;  /* so that recursion counts once */
	uint64_t self, total;
};

struct function_rows {
	ARRAY(struct function_row) list; /* in the order of their KEYS */
	struct map keys; /* a pool: each has a name, a NUL and a module */
	struct map key_of_frame;
};

static void function_rows_fini(struct function_rows *rows)
{
	array_fini(&rows->list);
	pool_fini(&rows->keys);
	map_fini(&rows->key_of_frame, NULL);
}

/* Find or add the row of FRAME's function. NULL means no memory. */
static struct function_row *find_row(struct function_rows *rows,
				     const struct profile_frame *frame)
{
	const struct pooled *key =
		map_get(&rows->key_of_frame, (uintptr_t)frame);
	AUTO_TEXT struct text name = { 0 };

	if (key)
		return &rows->list.items[key->number];
	profile_write_name(frame, &name);
	text_add_bytes(&name, "", 1);
	text_add_uint(&name, sizeof(uint64_t), false, (uintptr_t)frame->module);
	key = name.failed ? NULL
			  : pool_intern(&rows->keys, name.data, name.length);
	if (!key ||
	    !map_put(&rows->key_of_frame, (uintptr_t)frame, (void *)key) ||
	    (key->number == rows->list.count &&
	     !array_add(&rows->list,
			(struct function_row){ key->bytes, frame })))
		return NULL;
	return &rows->list.items[key->number];
}

static int hottest_first(const void *left, const void *right)
{
	const struct function_row *a = left;
	const struct function_row *b = right;

	if (a->self != b->self)
		return COMPARE(b->self, a->self);
	return COMPARE(b->total, a->total) ?: strcmp(a->name, b->name);
}

/* Fill and sort ROWS for the event KIND, and return its number of samples. */
static uint64_t gather_rows(struct function_rows *rows,
			    const struct profile *profile, unsigned kind)
{
	uint64_t samples = 0;

	array_each (item, &profile->stacks) {
		const struct profile_stack *stack = *item;

		if (stack->kind != kind)
			continue;
		samples += stack->count;
		for (size_t i = 0; i < stack->depth; i++) {
			struct function_row *row =
				find_row(rows, stack->frames[i]);

			if (!no_memory_unless(row))
				return samples;
			row->self += i ? 0 : stack->count;
			row->total += row->last == stack ? 0 : stack->count;
			row->last = stack;
		}
	}
	array_sort(&rows->list, hottest_first);
	return samples;
}

static void write_row(const struct function_row *row, uint64_t samples,
		      struct text *out)
{
	const char *file = row->frame->file ?: row->frame->module;

	record_write_share(row->self, samples, out);
	record_write_share(row->total, samples, out);
	pmu_write_number(row->self, out);
	text_printf(out, "\t%s", row->name);
	if (row->frame->function && file) {
		text_add(out, row->frame->file ? " in " : " from ");
		text_add_printable(out, path_name(file));
	}
	text_add(out, "\n");
}

void record_functions_write(const struct profile *profile, unsigned kind,
			    uint64_t limit, struct text *out)
{
	CLEANUP(function_rows_fini) struct function_rows rows = { 0 };
	AUTO_TEXT struct text cells = { 0 };
	uint64_t samples = gather_rows(&rows, profile, kind);

	text_add_between(out, "\n", profile->kinds[kind].name, "");
	text_printf(out, ": %" PRIu64 " sample%s\n", samples, plural(samples));
	if (samples)
		text_add(&cells, "self\ttotal\tsamples\tfunction\n");
	for (size_t i = 0; i < rows.list.count && i < limit; i++)
		write_row(&rows.list.items[i], samples, &cells);
	if (rows.list.count > limit)
		text_printf(&cells, "\t\t\t%" PRIu64 " more; see --limit\n",
			    rows.list.count - limit);
	columns_write(&cells, out);
}
