/* An emitter that writes JSON, with one line for each row of a listing. */
#pragma once

#include "base/text.h"
#include "output/emit.h"

struct json {
	struct emitter emitter;
	struct text *out;
	char closers[EMIT_DEPTH_MAX];
	unsigned depth;
	bool needs_comma;
};

void json_init(struct json *json, struct text *out);
