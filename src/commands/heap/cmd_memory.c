/*
 * st_memory: where the memory is, by part, and the heap's blocks by size and
 * class.
 */
#include "commands/heap/diff_baseline.h"
#include "commands/heap/objects.h"
#include "commands/list.h"
#include "heap/memory_use.h"
#include "output/columns.h"

enum { ROWS_IN_TEXT = 15 };

struct block_row {
	struct block_group group; /* first, for array_by_address on its size */
	int64_t count_change;	  /* without --diff, its count */
};

struct job {
	struct request *request;
	struct address_map map;
	struct memory_use use;
	struct diff_baseline baseline;
	ARRAY(struct block_row) rows;
	int64_t resident_change, part_changes[MEMORY_PARTS];
};

static void job_fini(struct job *job)
{
	array_fini(&job->rows);
	array_fini(&job->use.blocks);
	diff_baseline_fini(&job->baseline);
	address_map_fini(&job->map);
}

static const char *class_name(const struct block_row *row)
{
	return row->group.class ? row->group.class->name : NULL;
}

static int64_t bytes_change(const struct block_row *row)
{
	return (int64_t)((uint64_t)row->count_change * row->group.size);
}

static int by_size_and_class(const void *left, const void *right)
{
	const struct block_row *a = left;
	const struct block_row *b = right;

	return COMPARE(a->group.size, b->group.size) ?: strcmp(class_name(a) ?: "", class_name(b) ?: "") ?: COMPARE(b->group.count, a->group.count);
}

static int by_growth(const void *left, const void *right)
{
	return COMPARE(bytes_change(right), bytes_change(left))
		       ?: by_size_and_class(left, right);
}

/*
 * An old row sorts just after today's row for its size and class, and merges.
 */
static bool is_new_row(struct job *job, size_t *kept,
		       const struct block_row *row)
{
	struct block_row *last = *kept ? &job->rows.items[*kept - 1] : NULL;

	if (last && last->group.size == row->group.size &&
	    last->group.class == row->group.class) {
		last->count_change = (int64_t)((uint64_t)last->count_change +
					       row->count_change);
		return false;
	}
	++*kept;
	return true;
}

static bool gather(struct job *job, struct error *err)
{
	size_t kept = 0;
	bool ok = true;

	array_each (group, &job->use.blocks)
		ok = ok && array_add(&job->rows,
				     (struct block_row){
					     *group, (int64_t)group->count });
	array_each (old, &job->baseline.rows)
		ok = ok &&
		     array_add(
			     &job->rows,
			     (struct block_row){
				     { .size = old->size,
				       .class
				       = old->class
						 ? hierarchy_class(
							   &job->map.hierarchy,
							   old->class, NULL)
						 : NULL },
				     (int64_t)-old->count });
	array_sort(&job->rows, by_size_and_class);
	array_keep_if(row, &job->rows, is_new_row(job, &kept, row));
	array_keep_if(row, &job->rows, row->count_change);
	array_sort(&job->rows, by_growth);
	return ok || error_no_memory(err);
}

static bool compare_parts(struct job *job, struct error *err)
{
	uint64_t old = 0;

	if (!diff_baseline_total(&job->baseline, "resident", &old, err))
		return false;
	job->resident_change = (int64_t)(job->use.resident - old);
	for (enum memory_part part = 0; part < MEMORY_PARTS; part++) {
		if (!diff_baseline_part(&job->baseline, memory_part_name(part),
					&old, err))
			return false;
		job->part_changes[part] = (int64_t)(job->use.parts[part] - old);
	}
	return true;
}

static bool emit_block(void *context, size_t index, struct error *err)
{
	const struct job *job = context;
	const struct block_row *row = &job->rows.items[index];
	struct emitter *to = job->request->emitter;

	(void)err;
	emit_object(to, NULL);
	emit_integer(to, "size", row->group.size);
	emit_string(to, "class", class_name(row));
	emit_integer(to, "count", row->group.count);
	emit_integer(to, "bytes", row->group.count * row->group.size);
	if (job->baseline.path) {
		emit_integer(to, "count_change", row->count_change);
		emit_integer(to, "bytes_change", bytes_change(row));
	}
	emit_array(to, "examples");
	for (size_t i = 0; i < MIN(row->group.count, BLOCK_EXAMPLES_MAX); i++)
		emit_address(to, NULL, row->group.examples[i]);
	emit_end(to);
	emit_end(to);
	return true;
}

static bool emit_answer(struct job *job, uint64_t limit, struct error *err)
{
	const struct memory_use *use = &job->use;
	struct emitter *to = job->request->emitter;

	emit_integer(to, "resident", use->resident);
	emit_string(to, "resident_from",
		    use->is_of_process ? "process" : "core");
	emit_integer_if(to, "swapped", use->is_of_process, use->swapped);
	emit_string(to, "allocator",
		    job->map.allocator ? job->map.allocator->name : NULL);
	if (job->baseline.path) {
		emit_string(to, "diff", job->baseline.path);
		emit_integer(to, "resident_change", job->resident_change);
	}
	emit_array(to, "parts");
	for (enum memory_part part = 0; part < MEMORY_PARTS; part++) {
		emit_object(to, NULL);
		emit_string(to, "kind", memory_part_name(part));
		emit_integer_if(to, "bytes",
				job->map.allocator || part > PART_QUARANTINE,
				use->parts[part]);
		if (job->baseline.path)
			emit_integer(to, "bytes_change",
				     job->part_changes[part]);
		emit_end(to);
	}
	emit_end(to);
	return list_show(job->request,
			 &(struct list){ "blocks", "row", job->rows.count,
					 limit, emit_block, job },
			 err);
}

static void write_size(int64_t bytes, bool with_sign, struct text *out)
{
	static const char *const units[] = { "KiB", "MiB", "GiB" };
	double size = (double)bytes / 1024;
	size_t unit = 0;

	for (; unit + 1 < COUNT_OF(units) && (size >= 1024 || size <= -1024);
	     unit++)
		size /= 1024;
	text_add_real(out, with_sign ? "%+.1f" : "%.1f", size);
	text_printf(out, " %s\t", units[unit]);
}

static void write_sizes(const struct job *job, uint64_t bytes, int64_t change,
			struct text *out)
{
	write_size((int64_t)bytes, false, out);
	if (job->baseline.path)
		write_size(change, true, out);
}

static void write_parts(const struct job *job, struct text *out)
{
	static const char *const meanings[MEMORY_PARTS] = {
		"in use, in malloc",
		"freed, and kept by malloc",
		"freed, and held back by AddressSanitizer",
		"stacks",
		"stacks of exited coroutines, kept for reuse",
		"programs, libraries and other mapped files",
		"other",
	};
	const struct memory_use *use = &job->use;
	AUTO_TEXT struct text cells = { 0 };

	write_sizes(job, use->resident, job->resident_change, &cells);
	text_add(&cells, use->is_of_process ? "resident\n" : "in the core\n");
	if (use->swapped) {
		write_size((int64_t)use->swapped, false, &cells);
		text_add(&cells,
			 job->baseline.path ? "\tin swap\n" : "in swap\n");
	}
	for (enum memory_part part = 0; part < MEMORY_PARTS; part++) {
		if (!use->parts[part] && !job->part_changes[part])
			continue;
		write_sizes(job, use->parts[part], job->part_changes[part],
			    &cells);
		text_printf(&cells, "  %s", meanings[part]);
		if (part == PART_STACKS || part == PART_SPARE_STACKS)
			text_printf(&cells, " (%" PRIu64 ")",
				    part == PART_STACKS
					    ? use->stack_count
					    : use->spare_stack_count);
		if (part == PART_OTHER && job->map.sanitizer)
			text_add(&cells, ", such as the sanitizer's shadow");
		text_add(&cells, "\n");
	}
	columns_write(&cells, out);
}

static void write_blocks(const struct job *job, size_t count, struct text *out)
{
	const char *change = job->baseline.path ? "change\t" : "";
	AUTO_TEXT struct text cells = { 0 };

	text_printf(&cells, "\ntotal\t%sblocks\t%ssize\texample\tclass\n",
		    change, change);
	for (size_t i = 0; i < count; i++) {
		const struct block_row *row = &job->rows.items[i];

		write_sizes(job, row->group.count * row->group.size,
			    bytes_change(row), &cells);
		text_printf(&cells, "%" PRIu64 "\t", row->group.count);
		if (job->baseline.path)
			text_printf(&cells, "%+" PRId64 "\t",
				    row->count_change);
		text_printf(&cells, "%" PRIu64 "\t", row->group.size);
		if (row->group.count)
			text_add_hex(&cells, row->group.examples[0]);
		text_add_between(&cells, "\t", class_name(row) ?: "-", "\n");
	}
	columns_write(&cells, out);
}

static void write_answer(const struct job *job, uint64_t limit)
{
	struct text *out = job->request->text;
	size_t count = MIN(job->rows.count, limit);

	request_print_warnings(job->request);
	write_parts(job, out);
	if (!count)
		return;
	write_blocks(job, count, out);
	limit_write(count, job->rows.count, "row", out);
	if (job->rows.items->group.count)
		text_printf(out, "Next: st_refs %#" PRIx64 " --path\n",
			    job->rows.items->group.examples[0]);
}

static bool run(struct request *request, struct error *err)
{
	CLEANUP(job_fini) struct job job = { .request = request };
	uint64_t limit = request->emitter ? UINT64_MAX : ROWS_IN_TEXT;

	if (!request_limit_operands(request, 0, err) ||
	    !args_limit(&request->args, &limit, err) ||
	    !diff_baseline_read(request, DIFF_BASELINE_BLOCKS, &job.baseline,
				err) ||
	    !objects_attach(request, &job.map, err))
		return false;
	if (request->target->kind == TARGET_REMOTE)
		return error_set(
			err,
			"a remote target does not tell which memory it has; run stplugin on its machine");
	if (!memory_use_find(&job.use, &job.map, err) || !gather(&job, err) ||
	    (job.baseline.path && !compare_parts(&job, err)))
		return false;
	/*
	 * glibc's heap exists, though nearly empty, beside another allocator's.
	 */
	if (!job.map.allocator || allocator_is_replaced(request->target))
		warnings_add_damage(
			&request->warnings,
			"the allocator is not a known version of glibc's or of AddressSanitizer's, so its heap counts as \"other\"");
	if (request->emitter)
		return emit_answer(&job, limit, err);
	write_answer(&job, limit);
	return true;
}

const struct command command_memory = {
	.name = "st_memory",
	.summary = "Say where the memory is.",
	.description =
		"The resident size is split into what is in use and free in malloc, the\n"
		"sanitizer's quarantine, stacks, State Threads' spare stacks, files and the rest.\n"
		"Then come the blocks in use, by size and class, largest total first. Give an\n"
		"example to st_refs to see who holds it.\n\n"
		"To see what grows, save the answer with --json --output FILE, and later run it\n"
		"again with --diff FILE.",
	.options =
		(const struct option[]){
			{ "diff", "FILE",
			  "Show what has changed since the JSON answer in FILE." },
			{ "limit", "N",
			  "Show N rows of blocks, or all with -1." },
			{ 0 },
		},
	.stop_scope = STOP_SCOPE_MEMORY,
	.run = run,
};
