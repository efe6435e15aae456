#include "output/style.h"

static struct palette current;

struct palette style_use(struct palette palette)
{
	struct palette previous = current;

	current = palette;
	return previous;
}

static void style_end(struct text *out, enum style style)
{
	if (*current.starts[style])
		text_add(out, "\033[m");
}

void style_add(struct text *out, enum style style, const char *string)
{
	text_add(out, current.starts[style]);
	text_add_printable(out, string);
	style_end(out, style);
}

void style_add_address(struct text *out, uint64_t address)
{
	text_add(out, current.starts[STYLE_ADDRESS]);
	text_add_hex(out, address);
	style_end(out, STYLE_ADDRESS);
}
