#include "commands/heap/histogram.h"

#include "base/no_memory.h"
#include "commands/heap/diff_baseline.h"
#include "commands/heap/objects.h"
#include "cxx/class_match.h"
#include "heap/instances.h"
#include "output/columns.h"

#include <inttypes.h>

struct row {
	struct cxx_class *class;
	uint64_t count, bytes; /* of those that are not known to be freed */
	uint64_t unsure, freed;
	int64_t count_change, bytes_change;
	bool sized;
};

struct histogram {
	struct instances instances;
	struct address_map map;
	struct diff_baseline before;
	bool earlier; /* there is a --diff */
	struct map by_class;
	ARRAY(struct row) rows;
};

static void histogram_fini(struct histogram *histogram)
{
	array_fini(&histogram->rows);
	map_fini(&histogram->by_class, free);
	diff_baseline_fini(&histogram->before);
	address_map_fini(&histogram->map);
}

/* NULL means no memory. */
static struct row *row_of(struct histogram *histogram, struct cxx_class *class)
{
	struct row *row = map_get(&histogram->by_class, (uintptr_t) class);

	if (row || !class)
		return row;
	row = malloc(sizeof(*row));
	if (!row || !map_put(&histogram->by_class, (uintptr_t) class, row)) {
		free(row);
		return NULL;
	}
	*row = (struct row){ class, .sized = true };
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
	no_memory_unless(row);
}

static bool subtract_earlier(struct histogram *histogram)
{
	array_each (was, &histogram->before.rows) {
		struct row *row = row_of(
			histogram, hierarchy_class(&histogram->map.hierarchy,
						   was->class, NULL));

		if (!row)
			return false;
		row->count_change = (int64_t)-was->count;
		row->bytes_change = (int64_t)-was->bytes;
		row->sized &= was->bytes || !was->count;
	}
	return true;
}

/* Without --diff, the changes are from nothing. */
static int by_growth(const void *left, const void *right)
{
	const struct row *a = left;
	const struct row *b = right;

	if (a->bytes_change != b->bytes_change)
		return COMPARE(b->bytes_change, a->bytes_change);
	if (a->count_change != b->count_change)
		return COMPARE(b->count_change, a->count_change);
	return strcmp(a->class->name, b->class->name);
}

static bool gather(struct histogram *histogram)
{
	if (histogram->earlier && !subtract_earlier(histogram))
		return false;
	for (size_t i = 0; i < histogram->by_class.capacity; i++) {
		struct row *row = histogram->by_class.entries[i].value;

		if (!row)
			continue;
		row->count_change = (int64_t)(row->count_change + row->count);
		row->bytes_change =
			row->sized ? (int64_t)(row->bytes_change + row->bytes)
				   : 0;
		if ((!histogram->earlier || row->count_change) &&
		    !array_add(&histogram->rows, *row))
			return false;
	}
	array_sort(&histogram->rows, by_growth);
	return true;
}

static void emit_row(const struct histogram *histogram, const struct row *row,
		     struct emitter *to)
{
	enum emit_type size_type = row->sized ? EMIT_INTEGER : EMIT_NULL;

	emit_object(to, NULL);
	emit_string(to, "class", row->class->name);
	emit(to, "count", EMIT_INTEGER, row->count);
	emit(to, "bytes", size_type, row->bytes);
	emit(to, "unsure", EMIT_INTEGER, row->unsure);
	if (histogram->instances.with_freed)
		emit(to, "freed", EMIT_INTEGER, row->freed);
	if (histogram->earlier) {
		emit(to, "count_change", EMIT_INTEGER, row->count_change);
		emit(to, "bytes_change", size_type, row->bytes_change);
	}
	emit_end(to);
}

static void write_row(const struct histogram *histogram, const struct row *row,
		      struct text *cells)
{
	text_printf(cells, "%" PRIu64 "\t", row->count);
	if (histogram->earlier)
		text_printf(cells, "%+" PRId64 "\t", row->count_change);
	text_printf(cells, row->sized ? "%" PRIu64 "\t" : "?\t", row->bytes);
	if (histogram->earlier)
		text_printf(cells, row->sized ? "%+" PRId64 "\t" : "?\t",
			    row->bytes_change);
	if (histogram->instances.with_freed)
		text_printf(cells, "%" PRIu64 "\t", row->freed);
	text_add_printable(cells, row->class->name);
	if (row->unsure)
		text_printf(cells, " (%" PRIu64 " perhaps not live)",
			    row->unsure);
	text_add(cells, "\n");
}

static void report(struct request *request, const struct histogram *histogram,
		   uint64_t limit)
{
	const char *change = histogram->earlier ? "change\t" : "";
	AUTO_TEXT struct text cells = { 0 };
	struct emitter *to = request->emitter;
	size_t kept = limit_cut(&request->limits, "classes",
				histogram->rows.count, limit);

	request_print_warnings(request);
	if (to)
		emit_array(to, "classes");
	text_printf(&cells, "count\t%sbytes\t%s%sclass\n", change, change,
		    histogram->instances.with_freed ? "freed\t" : "");
	for (size_t i = 0; i < kept; i++)
		if (to)
			emit_row(histogram, &histogram->rows.items[i], to);
		else
			write_row(histogram, &histogram->rows.items[i], &cells);
	if (!to && histogram->rows.count)
		columns_write(&cells, request->text);
	else if (!to)
		text_add(request->text,
			 histogram->earlier
				 ? "No count has changed.\n"
				 : "No object has a vtable that is known.\n");
	objects_close_list(request, false);
}

bool histogram_answer(struct request *request, struct error *err)
{
	CLEANUP(histogram_fini)
	struct histogram histogram = {
		.instances = { .scan.map = &histogram.map,
			       .with_freed = args_has(&request->args, "freed"),
			       .on_found = on_found },
		.earlier = args_has(&request->args, "diff"),
	};
	uint64_t limit = UINT64_MAX;

	if (!args_limit(&request->args, &limit, err) ||
	    !diff_baseline_read(request, DIFF_BASELINE_CLASSES,
				&histogram.before, err) ||
	    !objects_attach(request, &histogram.map, err) ||
	    !class_match_select(&histogram.map.hierarchy, NULL, false, err) ||
	    !instances_find(&histogram.instances, err))
		return false;
	if (!gather(&histogram))
		return error_no_memory(err);
	report(request, &histogram, limit);
	return true;
}
