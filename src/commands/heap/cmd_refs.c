/* st_refs. */
#include "commands/heap/reference_row.h"
#include "commands/heap/objects.h"
#include "heap/pointer_chain.h"

#include <inttypes.h>

static bool parse(const struct request *request, uint64_t *out,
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

static enum object_state state_of(const struct referent *referent)
{
	if (referent->object.class)
		return referent->object.state;
	if (referent->place.chunk.state == CHUNK_FREED)
		return OBJECT_FREED;
	return referent->place.chunk.state == CHUNK_LIVE ? OBJECT_LIVE
							 : OBJECT_UNKNOWN;
}

static bool check(struct address_map *map, const struct referent *referent,
		  struct error *err)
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
		warnings_add_damage(
			warnings,
			"the extent of what is at %#" PRIx64
			" is unknown, so only pointers to that very "
			"address are found",
			referent->start);
	else if (referent->place.chunk.merged)
		warnings_add(
			warnings,
			"malloc may have merged the freed block with its "
			"neighbours, so pointers to those may be listed too");
	return true;
}

static void report_referent(struct request *request,
			    const struct referent *referent)
{
	const struct object *object = &referent->object;
	struct emitter *to = request->emitter;
	struct text *out = request->text;

	request_print_warnings(request);
	if (to) {
		emit_object(to, "object");
		emit(to, "address", EMIT_ADDRESS, referent->start);
		emit(to, "size", EMIT_INTEGER, referent->size);
		emit_string(to, "kind", place_kind_name(referent->place.kind));
		objects_emit_class(object, state_of(referent), to);
		emit_end(to);
		return;
	}
	text_add_printable(out, object->class ? object->class->name : "Memory");
	text_printf(out, " at %#" PRIx64 ", %" PRIu64 " byte%s",
		    referent->start, referent->size, plural(referent->size));
	objects_write_state(object, state_of(referent), out);
	text_add(out, "\n");
}

static bool report_list(struct request *request, struct address_map *map,
			bool is_chain, const struct references *references,
			struct error *err)
{
	if (request->emitter)
		emit_array(request->emitter, is_chain ? "path" : "references");
	array_each (reference, &references->list)
		if (!holder_report(request, map, reference, is_chain, err))
			return false;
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

static bool report_path(struct request *request, struct address_map *map,
			const struct referent *referent, struct error *err)
{
	CLEANUP(references_fini) struct references path = { 0 };

	if (!output_flow(&request->output, err) ||
	    !chain_find(map, referent, &path, err))
		return false;
	if (path.limited)
		warnings_add_damage(
			&request->warnings,
			"some chains were too long, too many, or in blocks of "
			"unknown extent, and were not followed");
	if (!request->emitter)
		text_add(request->text, heading_of(&path));
	if (!report_list(request, map, true, &path, err))
		return false;
	if (request->emitter)
		emit_end(request->emitter);
	return true;
}

static bool run(struct request *request, struct error *err)
{
	CLEANUP(address_map_fini) struct address_map map = { 0 };
	CLEANUP(references_fini) struct references references = { 0 };
	uint64_t limit = UINT64_MAX;
	uint64_t address = 0;

	if (!args_limit(&request->args, &limit, err) ||
	    !parse(request, &address, err) ||
	    !objects_attach(request, &map, err))
		return false;
	if (!request->args.words.count)
		return error_usage(err, "give the ADDRESS of an object, as "
					"st_instances prints it");

	struct referent referent;

	if (!referent_find(&map, target_wrap(request->target, address),
			   &referent, err) ||
	    !check(&map, &referent, err) ||
	    !references_find(&map, &referent,
			     objects_search_limit(request, limit), &references,
			     err))
		return false;
	references.list.count = limit_cut(&request->limits, "references",
					  references.list.count, limit);
	report_referent(request, &referent);
	if (!request->emitter)
		text_printf(request->text, "%zu reference%s%s\n",
			    references.list.count,
			    plural(references.list.count),
			    references.list.count ? ":" : ".");
	if (!report_list(request, &map, false, &references, err))
		return false;
	objects_close_list(request, references.limited);
	return !args_has(&request->args, "path") ||
	       report_path(request, &map, &referent, err);
}

const struct command command_refs = {
	.name = "st_refs",
	.operands = "ADDRESS",
	.summary = "Find who points into an object.",
	.description = "ADDRESS is anywhere in an object, a heap block or a "
		       "global, live or freed. In\n"
		       "GDB it may be an expression, such as a $1 from "
		       "st_instances. Each line has where\n"
		       "a pointer is, its value and its holder: a coroutine or "
		       "an OS thread with the\n"
		       "frame, another object with the field, or a global. "
		       "Pointers in freed blocks and\n"
		       "below a stack pointer are left out.",
	.options =
		(const struct option[]){
			{ "path", NULL,
			  "Add a chain from a stack or a global; doubts are "
			  "marked.",
			  0 },
			{ "limit", "N", "Stop after N references.", 0 },
			{ 0 },
		},
	.stop_scope = STOP_SCOPE_MEMORY,
	.run = run,
};
