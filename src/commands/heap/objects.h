/* What st_instances and st_refs share. */
#pragma once

#include "commands/command.h"
#include "heap/object.h"

/* Attach to the target, which need not have coroutines, and initialise MAP. */
bool objects_attach(struct request *request, struct address_map *map,
		    struct error *err);

/* Join the operands with spaces, as a class or an expression may have some. */
void objects_join_operands(const struct args *args, bool raw, struct text *out);

/* The keys "class", "live", "inferred" and "alternatives". */
void objects_emit_class(const struct object *object, struct emitter *to);

/* `, freed (class inferred; or Other)`, or nothing for a live one. */
void objects_write_state(const struct object *object, struct text *out);

/*
 * After how many results a search may stop. JSON reports the total before the
 * limit, so its search always runs to the end.
 */
static inline uint64_t objects_search_limit(const struct request *request,
					    uint64_t limit)
{
	return request->emitter ? UINT64_MAX : limit;
}

/*
 * Mark the answer as incomplete if --limit has cut a list or STOPPED a search.
 * A text answer gets a line that says so.
 */
void objects_report_limit(struct request *request, bool stopped);
