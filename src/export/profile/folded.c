/* Brendan Gregg's folded stacks: `main;serve;read 12`. */
#include "export/profile/paths.h"

void profile_write_folded(const struct profile *profile, struct text *out)
{
	CLEANUP(paths_fini) struct paths paths;

	paths_init(&paths, profile);
	array_each (path, &paths.list) {
		for (size_t i = 0; i < path->depth; i++) {
			text_add(out, path->names[i]);
			text_add(out, i + 1 < path->depth ? ";" : " ");
		}
		text_add_decimal(out, path->count);
		text_add(out, "\n");
	}
}
