/* A coroutine as one line of a table that fits a terminal. */
#pragma once

#include "commands/coro/coro_row.h"
#include "output/fit_table.h"

/* clang-format off */
#define CORO_TABLE_COLUMNS \
	{ "ID", true, STYLES }, \
	{ "STATE", false, STYLES }, \
	{ "WAITED", true, STYLES }, \
	{ "WHO", false, STYLES }, \
	{ "WHERE", false, STYLE_FUNCTION }
/* clang-format on */

/* Add a cell for each of those columns, without the end of the line. */
void coro_table_write_cells(const struct coro_row *row, struct text *out);

/* `play live/a 10.0.0.1:4000 SrsHttpConn [cid]`, or only its handler. */
void coro_table_write_who(const struct coro_row *row, struct text *out);

/* `serve_viewer http.cpp:80`, or what is wrong with its stack. */
void coro_table_write_where(const struct coro_row *row, struct text *out);
