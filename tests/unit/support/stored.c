#include "stored.h"

#include <stdio.h>

void stored_load(const char *name, struct text *out)
{
	AUTO_TEXT struct text path = { 0 };
	char line[128];

	text_printf(&path, SAMPLES "/%s", name);

	FILE *file = fopen(text_string(&path), "r");

	if (!file)
		abort();
	while (fgets(line, sizeof(line), file)) {
		char *at;

		for (size_t offset = strtoul(line, &at, 16);
		     out->length < offset;)
			text_add_uint(out, 1, false, 0);
		for (at += strspn(at, ": "); *at && *at != '\n' && *line != '#';
		     at += 2)
			text_add_uint(
				out, 1, false,
				strtoul((char[]){ at[0], at[1], 0 }, NULL, 16));
	}
	fclose(file);
}
