/* st_instances. */
#include "base/no_memory.h"
#include "commands/heap/diff_baseline.h"
#include "commands/heap/histogram.h"
#include "commands/heap/objects.h"
#include "cxx/class_match.h"
#include "heap/instances.h"

enum {
	DEFAULT_LIMIT = 10,
	VALUES_MAX = 1000, /* GDB is slow to make one, and keeps it */
};

struct listing {
	struct instances instances;
	struct request *request;
	struct address_map map;
	uint64_t limit, search_limit;
	size_t found;
	ARRAY(struct object) objects;

	struct diff_baseline before;
	struct map earlier; /* address -> the name of its class */
};

/* What the debugger has made of one object. */
struct shown {
	struct text name, value;
	bool failed; /* VALUE is the reason */
};

static void listing_fini(struct listing *listing)
{
	array_fini(&listing->objects);
	map_fini(&listing->earlier, NULL);
	diff_baseline_fini(&listing->before);
	address_map_fini(&listing->map);
}

static void shown_fini(struct shown *shown)
{
	text_fini(&shown->name);
	text_fini(&shown->value);
}

static bool read_earlier(struct listing *listing, struct error *err)
{
	if (!diff_baseline_read(listing->request, DIFF_BASELINE_INSTANCES,
				&listing->before, err))
		return false;
	array_each (row, &listing->before.rows)
		if (!row->inferred && !map_put(&listing->earlier, row->address,
					       (char *)row->class))
			return error_no_memory(err);
	return true;
}

static void on_found(struct instances *instances, const struct object *object)
{
	struct listing *listing = (struct listing *)instances;

	if (string_is(map_get(&listing->earlier, object->address),
		      object->class->name))
		return;
	instances->scan.scan.done = ++listing->found >= listing->search_limit;
	if (listing->found <= listing->limit)
		no_memory_unless(array_add(&listing->objects, *object));
}

static bool show(struct request *request, const struct object *object,
		 const char *expression, struct shown *out, struct error *err)
{
	const struct debugger *debugger = request->frontend->debugger;

	if (!debugger->keep_object(
		    hierarchy_type(object->class) ? object->class->name : NULL,
		    object->address, &out->name, err))
		return false;
	if (!expression ||
	    debugger->show_with_object(text_string(&out->name), expression,
				       &out->value, err))
		return true;
	out->failed = true;
	text_add(&out->value, err->text);
	return err->kind != ERROR_INTERRUPTED;
}

static void emit_row(const struct object *object, const struct shown *shown,
		     struct emitter *to)
{
	emit_object(to, NULL);
	emit(to, "address", EMIT_ADDRESS, object->address);
	objects_emit_class(object, object->state, to);
	emit_known(to, "size", EMIT_INTEGER, object->size);
	emit_string(to, "kind", place_kind_name(object->kind));
	emit(to, "embedded", EMIT_BOOL, object->embedded);
	emit_string(to, "history", shown->name.data);
	emit_string(to, "value", shown->failed ? NULL : shown->value.data);
	emit_string(to, "error", shown->failed ? shown->value.data : NULL);
	emit_end(to);
}

static void write_row(const struct object *object, struct shown *shown,
		      struct text *out)
{
	static const char *const places[] = {
		[PLACE_HEAP] = " on the heap",
		[PLACE_GLOBAL] = " in a global",
		[PLACE_COROUTINE] = " on a coroutine's stack",
		[PLACE_THREAD] = " in a thread's stack or storage",
	};

	if (shown->name.length)
		text_printf(out, "%s = ", shown->name.data);
	text_add(out, "(");
	text_add_printable(out, object->class->name);
	text_add(out, " *) ");
	text_add_hex(out, object->address);
	text_add(out, places[object->kind]);
	if (object->embedded)
		text_add(out, ", embedded");
	objects_write_state(object, object->state, out);
	if (shown->value.length) {
		text_add(out, shown->failed ? ": error: " : ": ");
		text_add_printable_lines(out, shown->value.data);
	}
	text_add(out, "\n");
}

static bool report(struct listing *listing, const char *name, struct error *err)
{
	struct request *request = listing->request;
	const char *expression = args_value(&request->args, "print");
	size_t kept = !request->frontend->debugger ? 0
		      : expression		   ? SIZE_MAX
						   : VALUES_MAX;
	struct emitter *to = request->emitter;

	array_sort(&listing->objects, array_by_address);
	request_print_warnings(request);
	if (to)
		emit_array(to, "instances");
	for (size_t i = 0; i < listing->objects.count; i++) {
		const struct object *object = &listing->objects.items[i];
		CLEANUP(shown_fini) struct shown shown = { 0 };

		if (i < kept && !show(request, object, expression, &shown, err))
			return false;
		if (shown.name.failed || shown.value.failed)
			return error_no_memory(err);
		if (to)
			emit_row(object, &shown, to);
		else
			write_row(object, &shown, request->text);
		if (!output_flow(&request->output, err))
			return false;
	}
	if (!to && listing->objects.count < listing->limit) {
		text_printf(request->text, "%zu %sobject%s of ",
			    listing->objects.count,
			    args_has(&request->args, "diff") ? "new " : "",
			    plural(listing->objects.count));
		text_add_printable(request->text, name);
		text_add(request->text, ".\n");
	}
	limit_note(&request->limits, "instances", listing->found,
		   listing->objects.count);
	objects_close_list(request, listing->found >= listing->search_limit);
	return true;
}

static bool list(struct request *request, const char *name, struct error *err)
{
	const struct args *args = &request->args;
	CLEANUP(listing_fini)
	struct listing listing = {
		.instances = { .scan.map = &listing.map,
			       .with_freed = args_has(args, "freed"),
			       .on_found = on_found },
		.request = request,
		.limit = DEFAULT_LIMIT,
	};

	if (args_has(args, "print") && !request->frontend->debugger)
		return error_usage(
			err, "--print needs GDB to evaluate its expression");
	if (!args_limit(args, &listing.limit, err))
		return false;
	listing.search_limit = objects_search_limit(request, listing.limit);
	return read_earlier(&listing, err) &&
	       objects_attach(request, &listing.map, err) &&
	       class_match_select(&listing.map.hierarchy, name,
				  args_has(args, "exact"), err) &&
	       (!listing.search_limit ||
		instances_find(&listing.instances, err)) &&
	       report(&listing, name, err);
}

static bool run(struct request *request, struct error *err)
{
	const struct args *args = &request->args;
	AUTO_TEXT struct text name = { 0 };

	objects_join_operands(args, false, &name);
	if (name.failed)
		return error_no_memory(err);
	if (name.length)
		return list(request, name.data, err);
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
		"Objects of CLASS and its subclasses are found by their vtable "
		"pointers, on the\n"
		"heap, in globals and on stacks, and malloc's own records say "
		"which are live. No\n"
		"code runs in the target. CLASS may lack its namespaces and "
		"template arguments.\n"
		"In GDB each object becomes a typed value: try \"print *$1\".\n"
		"\n"
		"Without CLASS, a histogram. To find a leak, save it with "
		"--json --output FILE,\n"
		"and give that to --diff later.",
	.options =
		(const struct option[]){
			{ "limit", "N",
			  "Stop after N objects (10), or -1 for all.", 0 },
			{ "exact", NULL, "Leave out subclasses.", 0 },
			{ "freed", NULL,
			  "Add freed objects, whose class is inferred.", 0 },
			{ "print", "EXPR",
			  "Evaluate EXPR for each, with $obj pointing to it.",
			  0 },
			{ "diff", "FILE",
			  "Give what has changed since the JSON answer in "
			  "FILE.",
			  0 },
			{ 0 },
		},
	.stop_scope = STOP_SCOPE_MEMORY,
	.run = run,
};
