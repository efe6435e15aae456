#include "commands/heap/histogram.h"

#include "commands/heap/diff_baseline.h"
#include "commands/heap/objects.h"
#include "cxx/class_match.h"
#include "heap/instances.h"
#include "output/columns.h"

/* One class in the answer. */
struct row {
	const char *class;
	uint64_t count, bytes; /* of the objects not known to be freed */
	uint64_t unsure, freed;
	int64_t count_change, bytes_change;
	bool sized;		       /* BYTES and BYTES_CHANGE are known */
	bool with_freed, with_changes; /* the optional columns */
};

struct histogram {
	struct instances instances;
	struct address_map map;
	struct diff_baseline baseline;
	struct map by_class;
	ARRAY(struct row) rows;
};

static void histogram_fini(struct histogram *histogram)
{
	array_fini(&histogram->rows);
	map_fini(&histogram->by_class, free);
	diff_baseline_fini(&histogram->baseline);
	address_map_fini(&histogram->map);
}

/* NULL means no memory. */
static struct row *row_of(struct histogram *histogram, struct cxx_class *class)
{
	struct row *row = map_get(&histogram->by_class, (uintptr_t) class);

	if (row || !class)
		return row;
	row = map_put_new(&histogram->by_class, (uintptr_t) class,
			  sizeof(*row));
	if (!row)
		return NULL;
	*row = (struct row){ class->name, .sized = true,
			     .with_freed = histogram->instances.with_freed,
			     .with_changes = histogram->baseline.path != NULL };
	return row;
}

static void on_found(struct instances *instances, const struct object *object)
{
	struct row *row = row_of((struct histogram *)instances, object->class);

	if (row && object->state == OBJECT_FREED) {
		row->freed++;
	} else if (row) {
		row->count++;
		row->bytes += object->size;
		row->sized &= object->size > 0;
		row->unsure += object->state == OBJECT_UNKNOWN;
	}
}

static void subtract_baseline(struct histogram *histogram)
{
	array_each (old, &histogram->baseline.rows) {
		struct row *row = row_of(
			histogram, hierarchy_class(&histogram->map.hierarchy,
						   old->class, NULL));

		if (!row)
			return;
		row->count_change = (int64_t)-old->count;
		row->bytes_change = (int64_t)-old->bytes;
		row->sized &= old->bytes || !old->count;
	}
}

/* Without --diff, the changes equal the totals. */
static int by_growth(const void *left, const void *right)
{
	const struct row *a = left;
	const struct row *b = right;

	if (a->bytes_change != b->bytes_change)
		return COMPARE(b->bytes_change, a->bytes_change);
	if (a->count_change != b->count_change)
		return COMPARE(b->count_change, a->count_change);
	return strcmp(a->class, b->class);
}

static void gather(struct histogram *histogram)
{
	subtract_baseline(histogram);
	for (size_t i = 0; i < histogram->by_class.capacity; i++) {
		struct row *row = histogram->by_class.entries[i].value;

		if (!row)
			continue;
		row->count_change = (int64_t)(row->count_change + row->count);
		row->bytes_change =
			row->sized ? (int64_t)(row->bytes_change + row->bytes)
				   : 0;
		if (!row->with_changes || row->count_change)
			no_memory_unless(array_add(&histogram->rows, *row));
	}
	array_sort(&histogram->rows, by_growth);
}

static void emit_row(const struct row *row, struct emitter *to)
{
	emit_object(to, NULL);
	emit_string(to, "class", row->class);
	emit_integer(to, "count", row->count);
	emit_integer_if(to, "bytes", row->sized, row->bytes);
	emit_integer(to, "unsure", row->unsure);
	if (row->with_freed)
		emit_integer(to, "freed", row->freed);
	if (row->with_changes) {
		emit_integer(to, "count_change", row->count_change);
		emit_integer_if(to, "bytes_change", row->sized,
				row->bytes_change);
	}
	emit_end(to);
}

static void write_row(const struct row *row, struct text *cells)
{
	text_printf(cells, "%" PRIu64 "\t", row->count);
	if (row->with_changes)
		text_printf(cells, "%+" PRId64 "\t", row->count_change);
	text_printf(cells, row->sized ? "%" PRIu64 "\t" : "?\t", row->bytes);
	if (row->with_changes)
		text_printf(cells, row->sized ? "%+" PRId64 "\t" : "?\t",
			    row->bytes_change);
	if (row->with_freed)
		text_printf(cells, "%" PRIu64 "\t", row->freed);
	text_add_printable(cells, row->class);
	if (row->unsure)
		text_printf(cells, " (%" PRIu64 " perhaps not live)",
			    row->unsure);
	text_add(cells, "\n");
}

static void emit_answer(struct request *request,
			const struct histogram *histogram, size_t count)
{
	struct emitter *to = request->emitter;

	if (histogram->baseline.path)
		emit_string(to, "diff", histogram->baseline.path);
	emit_array(to, "classes");
	for (size_t i = 0; i < count; i++)
		emit_row(&histogram->rows.items[i], to);
	emit_end(to);
}

static void write_answer(struct request *request,
			 const struct histogram *histogram, size_t count)
{
	const char *change = histogram->baseline.path ? "change\t" : "";
	AUTO_TEXT struct text cells = { 0 };

	request_print_warnings(request);
	text_printf(&cells, "count\t%sbytes\t%s%sclass\n", change, change,
		    histogram->instances.with_freed ? "freed\t" : "");
	for (size_t i = 0; i < count; i++)
		write_row(&histogram->rows.items[i], &cells);
	if (histogram->rows.count)
		columns_write(&cells, request->text);
	else if (histogram->baseline.path)
		text_add(request->text, "No count has changed.\n");
	else
		text_add(request->text,
			 "No object with a known vtable was found.\n");
}

bool histogram_answer(struct request *request, struct error *err)
{
	CLEANUP(histogram_fini)
	struct histogram histogram = {
		.instances = { .scan.map = &histogram.map,
			       .with_freed = args_has(&request->args, "freed"),
			       .on_found = on_found },
	};
	uint64_t limit = UINT64_MAX;

	if (!args_limit(&request->args, &limit, err) ||
	    !diff_baseline_read(request, DIFF_BASELINE_CLASSES,
				&histogram.baseline, err) ||
	    !objects_attach(request, &histogram.map, err) ||
	    !class_match_select(&histogram.map.hierarchy, NULL, false, err) ||
	    !instances_find(&histogram.instances, err))
		return false;
	gather(&histogram);

	size_t count = limit_cut(&request->limits, "classes",
				 histogram.rows.count, limit);

	(request->emitter ? emit_answer : write_answer)(request, &histogram,
							count);
	objects_report_limit(request, false);
	return true;
}
