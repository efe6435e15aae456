/* What st_instances and st_refs share. */
#pragma once

#include "commands/command.h"
#include "heap/object.h"

/* Attach to the target, which need not have coroutines, and start ATLAS. */
bool objects_attach(struct request *request, struct address_map *map,
		    struct error *err);

/* The operands as one, since a class or an expression may have spaces. */
void objects_join_operands(const struct args *args, bool raw, struct text *out);

/* The keys "class", "live", "inferred" and "alternatives". */
void objects_emit_class(const struct object *object, enum object_state state,
			struct emitter *to);

/* `, freed (class inferred; or Other)`, or nothing for a live one. */
void objects_write_state(const struct object *object, enum object_state state,
			 struct text *out);

/*
 * After how many finds a search may stop. JSON has the number before the cut,
 * so for that it goes to the end.
 */
static inline uint64_t objects_search_limit(const struct request *request,
					    uint64_t limit)
{
	return request->emitter ? UINT64_MAX : limit;
}

/* End the list, and say whether --limit has cut it or STOPPED its search. */
void objects_close_list(struct request *request, bool stopped);
