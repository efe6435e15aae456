#include "commands/heap/reference_row.h"

#include "commands/coro/frames.h"
#include "debuginfo/demangle.h"
#include "heap/typed_field.h"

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

static void name_global(const struct place *place, uint64_t address,
			struct text *out)
{
	if (!place->symbol)
		text_printf(out, "%s+%#" PRIx64, path_name(place->module->path),
			    address - place->module->bias);
	else if (!demangle_symbol(place->symbol, out))
		text_add(out, place->symbol);
}

static void find_object(struct reference_row *row, struct address_map *map,
			const struct place *place)
{
	struct object object = object_around(map, place, row->address);

	row->start = object.class ? object.address : place->chunk.start;
	row->block_size = place->chunk.size;
	if (place->module)
		name_global(place, row->address, &row->global);
	if (!object.class)
		return;
	row->class = object.class->name;
	row->live &= object.state == OBJECT_LIVE;
	field_of_object(map, object.class, object.address, row->address,
			&row->field);
}

static void find_frame(struct reference_row *row, struct address_map *map,
		       const struct reference *reference,
		       const struct stack_region *region)
{
	if (region->coro) {
		row->coro_address = region->coro->address;
		row->coro_id = snapshot_id(map->snapshot, region->coro);
	}
	row->tid = region->thread ? region->thread->tid : 0;
	reference_slot(map, reference, region, &row->slot);
	if (row->slot.site && no_memory_unless(site_places(row->slot.site)))
		row->frame = row->slot.site->places.list.items;
}

void reference_row_init(struct reference_row *row, struct address_map *map,
			const struct reference *reference)
{
	struct place place = reference_place(map, reference);

	row->address = reference->address;
	row->value = reference->value;
	row->doubt = reference->doubt;
	row->kind = place.kind;
	row->live = place.chunk.state == CHUNK_LIVE;
	if (reference->thread) {
		row->reg = map->target->arch->names[reference->reg];
		row->tid = reference->thread->tid;
	}
	if (place.region)
		find_frame(row, map, reference, place.region);
	else if (!reference->thread)
		find_object(row, map, &place);
}

void reference_row_fini(struct reference_row *row)
{
	text_fini(&row->global);
	text_fini(&row->field);
	slot_fini(&row->slot);
}

static void emit_frame(const struct reference_row *row, struct emitter *to)
{
	if (!row->frame) {
		emit_null(to, "frame");
		return;
	}
	emit_object(to, "frame");
	emit_address(to, "pc", row->slot.site->pc);
	emit_string(to, "function", row->frame->function);
	emit_string(to, "file", row->frame->file);
	emit_known_integer(to, "line", row->frame->line);
	emit_end(to);
}

void reference_row_emit(struct request *request,
			const struct reference_row *row)
{
	struct emitter *to = request->emitter;

	emit_object(to, NULL);
	emit_known_address(to, "address", row->address);
	emit_string(to, "register", row->reg);
	emit_address(to, "value", row->value);
	emit_string(to, "kind", place_kind_name(row->kind));
	if (row->kind == PLACE_GLOBAL)
		emit_string(to, "holder", row->global.data);
	else
		emit_known_address(to, "holder",
				   row->coro_address ?: row->start);
	emit_bool_if(to, "live", row->live, true);
	emit_string(to, "class", row->class);
	emit_string(to, "field", row->field.length ? row->field.data : NULL);
	emit_integer_if(to, "offset", row->start, row->address - row->start);
	emit_known_integer(to, "id", row->coro_id);
	emit_known_integer(to, "tid", row->tid);
	emit_frame(row, to);
	emit_string(to, "variable",
		    row->slot.name.length ? row->slot.name.data : NULL);
	if (row->in_chain) {
		emit_bool(to, "doubtful", row->doubt != DOUBT_NONE);
		emit_string(to, "doubt", doubts[row->doubt].key);
	}
	emit_end(to);
}

static void write_holder(const struct reference_row *row, struct text *out)
{
	if (row->kind == PLACE_COROUTINE) {
		text_printf(out, "coroutine %zu (%#" PRIx64 ")", row->coro_id,
			    row->coro_address);
	} else if (row->kind == PLACE_THREAD) {
		text_printf(out, "thread %d", row->tid);
	} else if (row->kind == PLACE_GLOBAL) {
		text_add_between(out, "global ", text_string(&row->global), "");
	} else if (row->class) {
		text_add_between(out, "(", row->class, "");
		text_printf(out, " *) %#" PRIx64, row->start);
	} else if (row->start) {
		text_printf(out, "heap block %#" PRIx64 " of %" PRIu64 " bytes",
			    row->start, row->block_size);
	} else {
		text_add(out, "unknown memory");
	}
}

void reference_row_write(struct request *request,
			 const struct reference_row *row)
{
	const struct text *name =
		row->field.length ? &row->field : &row->slot.name;
	struct text *out = request->text;

	if (row->reg)
		text_printf(out, "  $%s", row->reg);
	else
		text_printf(out, "  %#" PRIx64, row->address);
	text_printf(out, " -> %#" PRIx64 "  ", row->value);
	write_holder(row, out);
	if (name->length) {
		text_add_between(out, ", ", name->data, "");
	} else if (row->start && row->start != row->address) {
		text_printf(out, ", at +%" PRIu64, row->address - row->start);
	}
	if (row->frame) {
		text_add(out, name->length ? " in " : ", in ");
		frames_write_place(row->slot.site, row->frame, out);
	}
	if (!row->live)
		text_add(out, ", perhaps not live");
	if (row->doubt)
		text_printf(out, " (doubtful: %s)", doubts[row->doubt].words);
	text_add(out, "\n");
}
