/* st_instances: the objects of one class. See histogram.c for all classes. */
#include "commands/heap/diff_baseline.h"
#include "commands/heap/histogram.h"
#include "commands/heap/objects.h"
#include "cxx/class_match.h"
#include "heap/instances.h"

enum {
	DEFAULT_LIMIT = 10,
	VALUES_MAX = 1000, /* GDB is slow to make $N, and never frees it */
};

struct listing {
	struct instances instances;
	struct request *request;
	const char *class_name; /* as the user typed it */
	struct address_map map;
	uint64_t limit, search_limit;
	size_t found;
	ARRAY(struct object) objects;

	struct diff_baseline baseline;
	struct map old_objects; /* address -> the name of its class */
};

/* One object in the answer. */
struct row {
	const struct object *object;
	struct text history; /* GDB's name for it, such as $1 */
	struct text value;   /* the result of --print */
	bool is_error;	     /* VALUE is an error message */
};

static void listing_fini(struct listing *listing)
{
	array_fini(&listing->objects);
	map_fini(&listing->old_objects, NULL);
	diff_baseline_fini(&listing->baseline);
	address_map_fini(&listing->map);
}

static void row_fini(struct row *row)
{
	text_fini(&row->history);
	text_fini(&row->value);
}

static bool read_baseline(struct listing *listing, struct error *err)
{
	if (!diff_baseline_read(listing->request, DIFF_BASELINE_INSTANCES,
				&listing->baseline, err))
		return false;
	array_each (row, &listing->baseline.rows)
		if (!row->inferred &&
		    !map_put(&listing->old_objects, row->address,
			     (char *)row->class))
			return error_no_memory(err);
	return true;
}

static void on_found(struct instances *instances, const struct object *object)
{
	struct listing *listing = (struct listing *)instances;

	if (string_is(map_get(&listing->old_objects, object->address),
		      object->class->name))
		return;
	instances->scan.scan.done = ++listing->found >= listing->search_limit;
	if (listing->found <= listing->limit)
		no_memory_unless(array_add(&listing->objects, *object));
}

/* Make ROW's object a value in GDB, and evaluate EXPRESSION, if any, on it. */
static bool evaluate(const struct debugger *debugger, const char *expression,
		     struct row *row, struct error *err)
{
	struct cxx_class *class = row->object->class;

	if (!debugger->keep_object(hierarchy_type(class) ? class->name : NULL,
				   row->object->address, &row->history, err) ||
	    !no_memory_check(err))
		return false;
	if (!expression ||
	    debugger->show_with_object(text_string(&row->history), expression,
				       &row->value, err))
		return true;
	row->is_error = true;
	text_add(&row->value, err->text);
	return err->kind != ERROR_INTERRUPTED;
}

static void emit_row(struct request *request, const struct row *row)
{
	const struct object *object = row->object;
	struct emitter *to = request->emitter;

	emit_object(to, NULL);
	emit_address(to, "address", object->address);
	objects_emit_class(object, to);
	emit_known_integer(to, "size", object->size);
	emit_string(to, "kind", place_kind_name(object->kind));
	emit_bool(to, "embedded", object->embedded);
	emit_string(to, "history", row->history.data);
	emit_string(to, "value", row->is_error ? NULL : row->value.data);
	emit_string(to, "error", row->is_error ? row->value.data : NULL);
	emit_end(to);
}

static void write_row(struct request *request, const struct row *row)
{
	static const char *const places[] = {
		[PLACE_HEAP] = " on the heap",
		[PLACE_GLOBAL] = " in a global",
		[PLACE_COROUTINE] = " on a coroutine's stack",
		[PLACE_THREAD] = " in a thread's stack or storage",
	};
	const struct object *object = row->object;
	struct text *out = request->text;

	if (row->history.length)
		text_printf(out, "%s = ", row->history.data);
	text_add_between(out, "(", object->class->name, " *) ");
	text_add_hex(out, object->address);
	text_add(out, places[object->kind]);
	if (object->embedded)
		text_add(out, ", embedded");
	objects_write_state(object, out);
	if (row->value.length) {
		text_add(out, row->is_error ? ": error: " : ": ");
		text_add_printable_lines(out, row->value.data);
	}
	text_add(out, "\n");
}

static bool show_rows(struct listing *listing, struct error *err)
{
	struct request *request = listing->request;
	const struct debugger *debugger = request->frontend->debugger;
	const char *expression = args_value(&request->args, "print");

	for (size_t i = 0; i < listing->objects.count; i++) {
		CLEANUP(row_fini)
		struct row row = { .object = &listing->objects.items[i] };

		if (debugger && (expression || i < VALUES_MAX) &&
		    !evaluate(debugger, expression, &row, err))
			return false;
		(request->emitter ? emit_row : write_row)(request, &row);
		if (!output_flow(&request->output, err))
			return false;
	}
	return true;
}

static bool answer(struct listing *listing, struct error *err)
{
	struct emitter *to = listing->request->emitter;
	struct text *out = listing->request->text;
	size_t count = listing->objects.count;

	request_print_warnings(listing->request);
	if (to && listing->baseline.path)
		emit_string(to, "diff", listing->baseline.path);
	if (to)
		emit_array(to, "instances");
	if (!show_rows(listing, err))
		return false;
	if (to) {
		emit_end(to);
	} else if (count < listing->limit) {
		text_printf(out, "%zu %sobject%s", count,
			    listing->baseline.path ? "new " : "",
			    plural(count));
		text_add_between(out, " of ", listing->class_name, ".\n");
	}
	return true;
}

static bool list_objects(struct request *request, const char *name,
			 struct error *err)
{
	const struct args *args = &request->args;
	CLEANUP(listing_fini)
	struct listing listing = {
		.instances = { .scan.map = &listing.map,
			       .with_freed = args_has(args, "freed"),
			       .on_found = on_found },
		.request = request,
		.class_name = name,
		.limit = DEFAULT_LIMIT,
	};

	if (args_has(args, "print") && !request->frontend->debugger)
		return error_usage(
			err, "--print needs GDB to evaluate its expression");
	if (!args_limit(args, &listing.limit, err))
		return false;
	listing.search_limit = objects_search_limit(request, listing.limit);
	if (!read_baseline(&listing, err) ||
	    !objects_attach(request, &listing.map, err) ||
	    !class_match_select(&listing.map.hierarchy, name,
				args_has(args, "exact"), err) ||
	    (listing.search_limit && !instances_find(&listing.instances, err)))
		return false;
	array_sort(&listing.objects, array_by_address);
	if (!answer(&listing, err))
		return false;
	limit_note(&request->limits, "instances", listing.found,
		   listing.objects.count);
	objects_report_limit(request, listing.found >= listing.search_limit);
	return true;
}

static bool run(struct request *request, struct error *err)
{
	const struct args *args = &request->args;
	AUTO_TEXT struct text name = { 0 };

	objects_join_operands(args, false, &name);
	if (name.failed)
		return error_no_memory(err);
	if (name.length)
		return list_objects(request, name.data, err);
	if (args_has(args, "print") || args_has(args, "exact"))
		return error_usage(err, "--print and --exact need a CLASS");
	return histogram_answer(request, err);
}

const struct command command_instances = {
	.name = "st_instances",
	.operands = "[CLASS]",
	.summary = "Find the objects of a C++ class, or count those of every "
		   "class.",
	.description =
		"Objects of CLASS and its subclasses are found by their vtable pointers, on the\n"
		"heap, in globals and on stacks. malloc's own records say which are live. No code\n"
		"runs in the target. CLASS may omit its namespaces and template arguments.\n"
		"In GDB each object becomes a typed value: try \"print *$1\".\n\n"
		"Without CLASS, it counts the objects of every class. To find a leak, save the\n"
		"counts with --json --output FILE, and later run it again with --diff FILE.",
	.options =
		(const struct option[]){
			{ "limit", "N",
			  "Stop after N objects (10), or -1 for all." },
			{ "exact", NULL, "Leave out subclasses." },
			{ "freed", NULL,
			  "Also list freed objects. Their class is inferred.",
			  0 },
			{ "print", "EXPR",
			  "Evaluate EXPR for each, with $obj pointing to it.",
			  0 },
			{ "diff", "FILE",
			  "Show what has changed since the JSON answer in FILE.",
			  0 },
			{ 0 },
		},
	.stop_scope = STOP_SCOPE_MEMORY,
	.run = run,
};
