#include "output/json.h"

#include <assert.h>

static void open_container(struct json *json, const char *opener, char closer)
{
	assert(json->depth < EMIT_DEPTH_MAX);
	text_add(json->out, opener);
	json->closers[json->depth++] = closer;
	json->needs_comma = false;
}

static void close_container(struct json *json)
{
	assert(json->depth > 0);
	text_add_bytes(json->out, &json->closers[--json->depth], 1);
	if (!json->depth)
		text_add(json->out, "\n");
	json->needs_comma = true;
}

static void separate(struct json *json, const char *key, enum emit_type type)
{
	bool starts_row = json->depth == 2 && !key && type == EMIT_OBJECT;

	if (starts_row)
		text_add(json->out, json->needs_comma ? ",\n  " : "\n  ");
	else if (json->needs_comma)
		text_add(json->out, ", ");
	json->needs_comma = true;
	if (key) {
		text_add_json(json->out, key);
		text_add(json->out, ": ");
	}
}

static void put(struct emitter *emitter, const char *key,
		struct emit_value value)
{
	struct json *json = (struct json *)emitter;
	struct text *out = json->out;

	if (value.type != EMIT_END)
		separate(json, key, value.type);
	switch (value.type) {
	case EMIT_OBJECT:
		open_container(json, "{", '}');
		break;
	case EMIT_ARRAY:
		open_container(json, "[", ']');
		break;
	case EMIT_END:
		close_container(json);
		break;
	case EMIT_NULL:
		text_add(out, "null");
		break;
	case EMIT_BOOL:
		text_add(out, value.number ? "true" : "false");
		break;
	case EMIT_INTEGER:
		if ((int64_t)value.number < 0) {
			text_add(out, "-");
			value.number = -value.number;
		}
		text_add_decimal(out, value.number);
		break;
	case EMIT_REAL:
		text_add_real(out, "%.9g", value.real);
		break;
	case EMIT_ADDRESS:
		text_add(out, "\"");
		text_add_hex(out, value.number);
		text_add(out, "\"");
		break;
	case EMIT_STRING:
		text_add_json(out, value.string);
		break;
	}
}

void json_init(struct json *json, struct text *out)
{
	*json = (struct json){ .emitter.put = put, .out = out };
}
