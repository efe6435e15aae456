#include "commands/heap/reference_row.h"

#include "commands/coro/frames.h"
#include "debuginfo/demangle.h"
#include "heap/frame_slot.h"
#include "heap/typed_field.h"

#include <inttypes.h>

struct holder {
	const struct reference *reference;
	struct place place;
	bool in_chain;
	uint64_t start; /* of the object, block or variable; 0 if unknown */
	struct object object;
	struct text global, field;
	struct slot slot;
	const struct source_place *frame; /* NULL if there is none */
	const struct coro *coro;
	const struct os_thread *thread;
};

static const struct {
	const char *key, *words;
} doubts[] = {
	[DOUBT_NO_TYPE] = { "unknown_type", "its type is unknown" },
	[DOUBT_NO_LENGTH] = { "unknown_length",
			      "in an array of unknown length" },
	[DOUBT_UNION] = { "union", "in a union" },
	[DOUBT_NO_VARIABLE] = { "no_variable", "in no known variable" },
	[DOUBT_NUMBER] = { "number", "declared as a number" },
	[DOUBT_BUFFER] = { "buffer", "in a buffer" },
	[DOUBT_SPARE_CAPACITY] = { "spare_capacity",
				   "past the end of a vector" },
};

static void holder_fini(struct holder *holder)
{
	text_fini(&holder->global);
	text_fini(&holder->field);
	slot_fini(&holder->slot);
}

static void name_global(const struct place *place, uint64_t address,
			struct text *out)
{
	if (!place->symbol)
		text_printf(out, "%s+%#" PRIx64, path_name(place->module->path),
			    address - place->module->bias);
	else if (!demangle_symbol(place->symbol, out))
		text_add(out, place->symbol);
}

static void find_object(struct address_map *map, struct holder *holder)
{
	uint64_t address = holder->reference->address;
	struct object object = object_around(map, &holder->place, address);

	holder->object = object;
	holder->start =
		object.class ? object.address : holder->place.chunk.start;
	if (holder->place.module)
		name_global(&holder->place, address, &holder->global);
	if (object.class)
		field_of_object(map, object.class, object.address, address,
				&holder->field);
}

/* False means no memory. */
static bool find_frame(struct address_map *map, struct holder *holder)
{
	const struct reference *reference = holder->reference;
	const struct stack_region *region = holder->place.region;
	struct slot *slot = &holder->slot;

	holder->coro = region->coro;
	holder->thread = region->thread;
	reference_slot(map, reference, region, slot);
	if ((slot->site && !site_places(slot->site)))
		return false;
	holder->frame = slot->site ? slot->site->places.list.items : NULL;
	return true;
}

static bool is_live(const struct holder *holder)
{
	return holder->place.chunk.state == CHUNK_LIVE &&
	       (!holder->object.class || holder->object.state == OBJECT_LIVE);
}

static void emit_frame(const struct holder *holder, struct emitter *to)
{
	if (!holder->frame) {
		emit(to, "frame", EMIT_NULL, 0);
		return;
	}
	emit_object(to, "frame");
	emit(to, "pc", EMIT_ADDRESS, holder->slot.site->pc);
	emit_string(to, "function", holder->frame->function);
	emit_string(to, "file", holder->frame->file);
	emit_known(to, "line", EMIT_INTEGER, holder->frame->line);
	emit_end(to);
}

static void emit_holder(struct request *request, const struct holder *holder)
{
	const struct reference *reference = holder->reference;
	const struct coro *coro = holder->coro;
	struct emitter *to = request->emitter;

	emit_object(to, NULL);
	emit_known(to, "address", EMIT_ADDRESS, reference->address);
	emit_string(to, "register",
		    reference->thread
			    ? request->target->arch->names[reference->reg]
			    : NULL);
	emit(to, "value", EMIT_ADDRESS, reference->value);
	emit_string(to, "kind", place_kind_name(holder->place.kind));
	if (holder->place.module)
		emit_string(to, "holder", holder->global.data);
	else
		emit_known(to, "holder", EMIT_ADDRESS,
			   coro ? coro->address : holder->start);
	emit(to, "live", is_live(holder) ? EMIT_BOOL : EMIT_NULL, true);
	emit_string(to, "class",
		    holder->object.class ? holder->object.class->name : NULL);
	emit_string(to, "field",
		    holder->field.length ? holder->field.data : NULL);
	emit(to, "offset", holder->start ? EMIT_INTEGER : EMIT_NULL,
	     reference->address - holder->start);
	emit_known(to, "id", EMIT_INTEGER,
		   coro ? snapshot_id(&request->snapshot, coro) : 0);
	emit_known(to, "tid", EMIT_INTEGER,
		   holder->thread ? holder->thread->tid : 0);
	emit_frame(holder, to);
	emit_string(to, "variable",
		    holder->slot.name.length ? holder->slot.name.data : NULL);
	if (holder->in_chain) {
		emit(to, "doubtful", EMIT_BOOL, reference->doubt != DOUBT_NONE);
		emit_string(to, "doubt", doubts[reference->doubt].key);
	}
	emit_end(to);
}

static void write_owner(struct request *request, const struct holder *holder)
{
	struct text *out = request->text;

	if (holder->coro) {
		text_printf(out, "coroutine %zu (%#" PRIx64 ")",
			    snapshot_id(&request->snapshot, holder->coro),
			    holder->coro->address);
	} else if (holder->thread) {
		text_printf(out, "thread %d", holder->thread->tid);
	} else if (holder->place.module) {
		text_add(out, "global ");
		text_add_printable(out, text_string(&holder->global));
	} else if (holder->object.class) {
		text_add(out, "(");
		text_add_printable(out, holder->object.class->name);
		text_printf(out, " *) %#" PRIx64, holder->start);
	} else if (holder->start) {
		text_printf(out, "heap block %#" PRIx64 " of %" PRIu64 " bytes",
			    holder->start, holder->place.chunk.size);
	} else {
		text_add(out, "unknown memory");
	}
}

static void write_holder(struct request *request, const struct holder *holder)
{
	const struct reference *reference = holder->reference;
	const struct text *name =
		holder->field.length ? &holder->field : &holder->slot.name;
	struct text *out = request->text;

	if (reference->thread)
		text_printf(out, "  $%s",
			    request->target->arch->names[reference->reg]);
	else
		text_printf(out, "  %#" PRIx64, reference->address);
	text_printf(out, " -> %#" PRIx64 "  ", reference->value);
	write_owner(request, holder);
	if (name->length) {
		text_add(out, ", ");
		text_add_printable(out, name->data);
	} else if (holder->start && holder->start != reference->address) {
		text_printf(out, ", at +%" PRIu64,
			    reference->address - holder->start);
	}
	if (holder->frame) {
		text_add(out, name->length ? " in " : ", in ");
		frames_write_place(holder->slot.site, holder->frame, out);
	}
	if (!is_live(holder))
		text_add(out, ", perhaps not live");
	if (reference->doubt)
		text_printf(out, " (doubtful: %s)",
			    doubts[reference->doubt].words);
	text_add(out, "\n");
}

bool holder_report(struct request *request, struct address_map *map,
		   const struct reference *reference, bool in_chain,
		   struct error *err)
{
	CLEANUP(holder_fini)
	struct holder holder = { reference, reference_place(map, reference),
				 in_chain, .thread = reference->thread };

	if (holder.place.region && !find_frame(map, &holder))
		return error_no_memory(err);
	if (!holder.place.region && !reference->thread)
		find_object(map, &holder);
	if (holder.global.failed || holder.field.failed ||
	    holder.slot.name.failed)
		return error_no_memory(err);
	(request->emitter ? emit_holder : write_holder)(request, &holder);
	return hierarchy_check(&map->hierarchy, err) &&
	       output_flow(&request->output, err);
}
