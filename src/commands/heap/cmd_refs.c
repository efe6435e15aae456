/* st_refs: the pointers into an object, and a chain of them from a root. */
#include "commands/heap/objects.h"
#include "commands/heap/reference_row.h"
#include "heap/pointer_chain.h"

static bool parse_address(const struct request *request, uint64_t *out,
			  struct error *err)
{
	const struct debugger *debugger = request->frontend->debugger;
	AUTO_TEXT struct text operand = { 0 };

	objects_join_operands(&request->args, true, &operand);

	const char *text = text_string(&operand);

	if (operand.failed)
		return error_no_memory(err);
	if (!*text || args_number(text, out))
		return true;
	if (!debugger)
		return error_usage(
			err, "\"%s\" is not an address; write it as 0x...",
			text);
	return debugger->evaluate(text, out, err) ||
	       error_wrap(err, "\"%s\" is not an address", text);
}

/* REFERENT as a row of the answer. It need not have a class. */
static struct object row_of(const struct referent *referent)
{
	struct object row = referent->object;

	row.address = referent->start;
	row.size = referent->size;
	row.kind = referent->place.kind;
	if (!row.class && referent->place.chunk.state == CHUNK_FREED)
		row.state = OBJECT_FREED;
	if (!row.class && referent->place.chunk.state == CHUNK_LIVE)
		row.state = OBJECT_LIVE;
	return row;
}

static bool check_referent(struct address_map *map,
			   const struct referent *referent, struct error *err)
{
	struct warnings *warnings = map->target->warnings;
	uint8_t byte;

	if (referent->start < TARGET_BLOCK_SIZE)
		return error_usage(
			err, "%#" PRIx64 " is not the address of an object",
			referent->start);
	if (referent->place.chunk.state == CHUNK_NONE &&
	    !target_read(map->target, referent->start, &byte, 1))
		warnings_add(warnings,
			     "there is no memory at %#" PRIx64
			     "; a large block is unmapped when it is freed",
			     referent->start);
	else
		address_map_warn_unknown(map, &referent->place);
	if (referent->object.size)
		return true;
	if (referent->size == 1)
		warnings_add_damage(warnings,
				    "the size of the data at %#" PRIx64
				    " is unknown, so only pointers to exactly "
				    "that address are found",
				    referent->start);
	else if (referent->place.chunk.merged)
		warnings_add(
			warnings,
			"malloc may have merged the freed block with its "
			"neighbours, so pointers to those may be listed too");
	return true;
}

static bool show_rows(struct request *request, struct address_map *map,
		      const struct references *references, bool in_chain,
		      struct error *err)
{
	array_each (reference, &references->list) {
		CLEANUP(reference_row_fini)
		struct reference_row row = { .in_chain = in_chain };

		reference_row_init(&row, map, reference);
		(request->emitter ? reference_row_emit
				  : reference_row_write)(request, &row);
		if (!hierarchy_check(&map->hierarchy, err) ||
		    !output_flow(&request->output, err))
			return false;
	}
	return true;
}

/* Without an OBJECT, REFERENCES is the chain of --path. */
static bool emit_list(struct request *request, struct address_map *map,
		      const struct object *object,
		      const struct references *references, struct error *err)
{
	struct emitter *to = request->emitter;

	if (object) {
		emit_object(to, "object");
		emit_address(to, "address", object->address);
		emit_integer(to, "size", object->size);
		emit_string(to, "kind", place_kind_name(object->kind));
		objects_emit_class(object, to);
		emit_end(to);
	}
	emit_array(to, object ? "references" : "path");
	if (!show_rows(request, map, references, !object, err))
		return false;
	emit_end(to);
	return true;
}

static const char *heading_of(const struct references *chain)
{
	array_each (step, &chain->list)
		if (step->doubt)
			return "Only a doubtful chain from a root was found:\n";
	return chain->list.count ? "A shortest chain from a root:\n"
				 : "No chain from a coroutine, a thread or a "
				   "global was found.\n";
}

/* As emit_list, in text. */
static bool write_list(struct request *request, struct address_map *map,
		       const struct object *object,
		       const struct references *references, struct error *err)
{
	struct text *out = request->text;
	size_t count = references->list.count;

	if (object) {
		request_print_warnings(request);
		text_add_printable(out, object->class ? object->class->name
						      : "Memory");
		text_printf(out, " at %#" PRIx64 ", %" PRIu64 " byte%s",
			    object->address, object->size,
			    plural(object->size));
		objects_write_state(object, out);
		text_printf(out, "\n%zu reference%s%s\n", count, plural(count),
			    count ? ":" : ".");
	} else {
		text_add(out, heading_of(references));
	}
	return show_rows(request, map, references, !object, err);
}

static bool find_path(struct request *request, struct address_map *map,
		      const struct referent *referent, struct references *path,
		      struct error *err)
{
	if (!output_flow(&request->output, err) ||
	    !chain_find(map, referent, path, err))
		return false;
	if (path->limited)
		warnings_add_damage(
			&request->warnings,
			"some chains were not followed: they were too long, "
			"too many, or in blocks of unknown size");
	return true;
}

static bool run(struct request *request, struct error *err)
{
	CLEANUP(address_map_fini) struct address_map map = { 0 };
	CLEANUP(references_fini) struct references references = { 0 };
	CLEANUP(references_fini) struct references path = { 0 };
	__auto_type show_list = request->emitter ? emit_list : write_list;
	uint64_t limit = UINT64_MAX;
	uint64_t address = 0;

	if (!args_limit(&request->args, &limit, err) ||
	    !parse_address(request, &address, err) ||
	    !objects_attach(request, &map, err))
		return false;
	if (!request->args.words.count)
		return error_usage(
			err,
			"give the ADDRESS of an object, as st_instances prints it");

	struct referent referent;

	if (!referent_find(&map, target_wrap(request->target, address),
			   &referent, err) ||
	    !check_referent(&map, &referent, err) ||
	    !references_find(&map, &referent,
			     objects_search_limit(request, limit), &references,
			     err))
		return false;
	references.list.count = limit_cut(&request->limits, "references",
					  references.list.count, limit);

	struct object object = row_of(&referent);

	if (!show_list(request, &map, &object, &references, err))
		return false;
	objects_report_limit(request, references.limited);
	return !args_has(&request->args, "path") ||
	       (find_path(request, &map, &referent, &path, err) &&
		show_list(request, &map, NULL, &path, err));
}

const struct command command_refs = {
	.name = "st_refs",
	.operands = "ADDRESS",
	.summary = "Find who points into an object.",
	.description =
		"ADDRESS may be anywhere in an object, a heap block or a global, live or freed.\n"
		"In GDB it may be an expression, such as a $1 from st_instances.\n\n"
		"Each line shows where a pointer is, its value, and what holds it: a frame of a\n"
		"coroutine or OS thread, a field of another object, or a global. Pointers in\n"
		"freed blocks and below a stack pointer are left out. --path marks each step\n"
		"that may not be a real pointer as doubtful.",
	.options =
		(const struct option[]){
			{ "path", NULL,
			  "Also show a chain of pointers from a stack or a global.",
			  0 },
			{ "limit", "N", "Stop after N references." },
			{ 0 },
		},
	.stop_scope = STOP_SCOPE_MEMORY,
	.run = run,
};
