#include "output/fit_table.h"

#include "base/util.h"

enum {
	COLUMNS_MAX = 8,
	GAP = 2,
	CUT_WIDTH_MIN = 6,
};

static const char ELLIPSIS[] = "..";

/*
 * The columns for the character that starts with BYTE, in any locale. Those of
 * three bytes or more, such as Chinese ones, may take two.
 */
static size_t width_of_byte(unsigned char byte)
{
	return byte < 0x80 ? 1 : (byte >= 0xc0) + (byte >= 0xe0);
}

static size_t width_of(const char *text, size_t size)
{
	size_t width = 0;

	while (size--)
		width += width_of_byte(*text++);
	return width;
}

/* Add as much of TEXT as fits WIDTH, and return the columns that it takes. */
static size_t add_cut(const char *text, size_t size, size_t width,
		      struct text *out)
{
	size_t whole = width_of(text, size);
	size_t used = 0;
	size_t kept = 0;

	if (whole <= width) {
		text_add_bytes(out, text, size);
		return whole;
	}
	while (used + width_of_byte(text[kept]) + strlen(ELLIPSIS) <= width)
		used += width_of_byte(text[kept++]);
	text_printf(out, "%.*s%s", (int)kept, text, ELLIPSIS);
	return used + strlen(ELLIPSIS);
}

void fit_lines_write(const char *lines, unsigned width, struct text *out)
{
	for (size_t size; *lines; lines += size + (lines[size] != '\0')) {
		size = strcspn(lines, "\n");
		add_cut(lines, size, width ?: SIZE_MAX, out);
		text_add(out, "\n");
	}
}

static void narrow(const struct fit_column *columns, size_t count,
		   size_t *widths, size_t width)
{
	size_t total = GAP * (count - 1);

	for (size_t i = 0; i < count; i++)
		total += widths[i];
	for (; total > width; total--) {
		size_t *widest = NULL;

		for (size_t i = 0; i < count; i++)
			if (!columns[i].is_number &&
			    widths[i] > (widest ? *widest : CUT_WIDTH_MIN))
				widest = &widths[i];
		if (!widest)
			return;
		--*widest;
	}
}

static const char *write_line(const struct fit_column *columns, size_t count,
			      const size_t *widths, const char *at,
			      bool is_title, struct text *out)
{
	AUTO_TEXT struct text cell = { 0 };
	size_t owed =
		0; /* spaces, which are not written at the end of a line */

	for (size_t i = 0; i < count; i++) {
		size_t size = strcspn(at, "\t\n");
		enum style style = is_title ? STYLE_TITLE : columns[i].style;

		text_clear(&cell);

		size_t spare = widths[i] - add_cut(at, size, widths[i], &cell);

		owed += columns[i].is_number ? spare : 0;
		if (size) {
			text_printf(out, "%*s", (int)owed, "");
			owed = 0;
			if (style == STYLES)
				text_add(out, text_string(&cell));
			else
				style_add(out, style, text_string(&cell));
		}
		owed += GAP + (columns[i].is_number ? 0 : spare);
		at += size + (at[size] != '\0');
	}
	text_add(out, "\n");
	return at;
}

void fit_table_write(const struct fit_column *columns, size_t count,
		     const struct text *cells, unsigned width, struct text *out)
{
	AUTO_TEXT struct text titles = { 0 };
	size_t widths[COLUMNS_MAX] = { 0 };
	size_t column = 0;

	for (size_t i = 0; i < count; i++) {
		text_printf(&titles, "%s\t", columns[i].title);
		widths[i] = strlen(columns[i].title);
	}
	for (const char *at = text_string(cells); *at; column++) {
		size_t size = strcspn(at, "\t\n");

		if (column == count)
			column = 0;
		widths[column] = MAX(widths[column], width_of(at, size));
		at += size + (at[size] != '\0');
	}
	narrow(columns, count, widths, width ?: SIZE_MAX);
	write_line(columns, count, widths, text_string(&titles), true, out);
	for (const char *at = text_string(cells); *at;)
		at = write_line(columns, count, widths, at, false, out);
}
