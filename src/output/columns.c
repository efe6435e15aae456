#include "output/columns.h"

enum {
	COLUMNS_MAX = 128,
	GAP = 2,
};

void columns_write(const struct text *cells, struct text *out)
{
	size_t widths[COLUMNS_MAX] = { 0 };

	/* The first pass measures the columns, and the second writes them. */
	for (int writing = 0; writing <= 1; writing++) {
		size_t column = 0;

		for (const char *at = text_string(cells); *at;) {
			size_t size = strcspn(at, "\t\n");
			size_t *width = &widths[column % COLUMNS_MAX];
			bool is_last = at[size] != '\t';

			if (!is_last && size > *width)
				*width = size;
			if (writing && (size || !is_last))
				text_printf(
					out, "%*s%.*s",
					GAP + (is_last ? 0
						       : (int)(*width - size)),
					"", (int)size, at);
			if (writing && is_last)
				text_add(out, "\n");
			column = is_last ? 0 : column + 1;
			at += size + (at[size] != '\0');
		}
	}
}
