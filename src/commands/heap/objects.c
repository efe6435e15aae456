#include "commands/heap/objects.h"

bool objects_attach(struct request *request, struct address_map *map,
		    struct error *err)
{
	return request_attach(request, err) &&
	       address_map_init(map, &request->cache, &request->snapshot, err);
}

void objects_join_operands(const struct args *args, bool raw, struct text *out)
{
	array_each (word, &args->words) {
		if (out->length)
			text_add(out, " ");
		if (raw)
			text_add_bytes(out, word->raw, word->raw_size);
		else
			text_add(out, word->text);
	}
}

static bool is_inferred(const struct object *object)
{
	return object->class && object->state == OBJECT_FREED;
}

void objects_emit_class(const struct object *object, struct emitter *to)
{
	emit_string(to, "class", object->class ? object->class->name : NULL);
	emit_bool_if(to, "live", object->state != OBJECT_UNKNOWN,
		     object->state == OBJECT_LIVE);
	emit_bool(to, "inferred", is_inferred(object));
	emit_array(to, "alternatives");
	for (size_t i = 0; i < object->alternative_count; i++)
		emit_string(to, NULL, object->alternatives[i]->name);
	emit_end(to);
}

void objects_write_state(const struct object *object, struct text *out)
{
	if (object->state != OBJECT_LIVE)
		text_add(out, object->state == OBJECT_FREED
				      ? ", freed"
				      : ", perhaps not live");
	if (!is_inferred(object))
		return;
	text_add(out, " (class inferred");
	for (size_t i = 0; i < object->alternative_count; i++) {
		text_add_between(out, "; or ", object->alternatives[i]->name,
				 "");
	}
	text_add(out, ")");
}

void objects_report_limit(struct request *request, bool stopped)
{
	bool limited = stopped || request->limits.cut;

	request->warnings.incomplete |= limited;
	if (limited && !request->emitter)
		text_add(request->text,
			 "Stopped at the limit; --limit -1 gives all.\n");
}
