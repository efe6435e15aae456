/* Colours, for a text answer that goes to a terminal. */
#pragma once

#include "base/text.h"

enum style {
	STYLE_ADDRESS,
	STYLE_FUNCTION,
	STYLE_FILE,
	STYLE_TITLE,
	STYLE_ALERT,
	STYLES,
};

/* The escape sequence that starts each style. A zeroed one has no colours. */
struct palette {
	char starts[STYLES][24];
};

/* Write in PALETTE from now on, and return the one that it replaces. */
struct palette style_use(struct palette palette);

/* STRING may hold any bytes; those that are not printable are escaped. */
void style_add(struct text *out, enum style style, const char *string);
void style_add_address(struct text *out, uint64_t address);
