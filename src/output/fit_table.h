/* A table of text that fits a terminal. The widest cells are cut first. */
#pragma once

#include "output/style.h"

struct fit_column {
	const char *title;
	bool is_number;	  /* it is aligned to the right, and never cut */
	enum style style; /* or STYLES, for none */
};

/*
 * Add the titles and the lines of CELLS to OUT. Each line has COUNT cells with
 * tabs between them, and is otherwise printable. A WIDTH of 0 has no limit.
 */
void fit_table_write(const struct fit_column *columns, size_t count,
		     const struct text *cells, unsigned width,
		     struct text *out);

/* Add the printable LINES to OUT, with each cut to WIDTH as above. */
void fit_lines_write(const char *lines, unsigned width, struct text *out);
