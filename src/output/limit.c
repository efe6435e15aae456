#include "output/limit.h"

#include <assert.h>
#include <stdio.h>

void limit_note(struct limits *limits, const char *name, size_t rows,
		size_t kept)
{
	assert(limits->count < LIMIT_LISTS_MAX);
	limits->lists[limits->count].name = name;
	limits->lists[limits->count++].rows = rows;
	limits->cut |= kept < rows;
}

void limit_emit(const struct limits *limits, struct emitter *to)
{
	if (limits->count)
		emit_bool(to, "limited", limits->cut);
	for (size_t i = 0; i < limits->count; i++) {
		char key[64];

		snprintf(key, sizeof(key), "%s_before_limit",
			 limits->lists[i].name);
		emit_integer(to, key, limits->lists[i].rows);
	}
}

void limit_write(size_t kept, size_t rows, const char *noun, struct text *out)
{
	if (kept < rows)
		text_printf(out, "%zu of %zu %s%s; see --limit.\n", kept, rows,
			    noun, plural(rows));
}
