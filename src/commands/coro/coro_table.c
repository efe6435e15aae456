#include "commands/coro/coro_table.h"

#include "commands/coro/describe.h"

/* What tells coroutines apart comes first, since the end may be cut. */
void coro_table_write_who(const struct coro_row *row, struct text *out)
{
	const struct identity *who = &row->identity;
	const struct coro *coro = row->coro;
	const char *handler = describe_handler(row->snapshot, coro, who);

	text_add_between(out, "", who->role, " ");
	text_add_between(out, "", who->stream, " ");
	text_add_between(out, "", who->ip, " ");
	if (handler)
		text_add_printable(out, handler);
	else
		text_add_hex(out, coro->start);
	text_add_between(out, " [", who->cid, "]");
}

void coro_table_write_where(const struct coro_row *row, struct text *out)
{
	const struct source_place *place = row->where.place;

	if (row->error.length) {
		text_printf(out, "error: %s", row->error.data);
	} else if (row->coro->unstarted) {
		text_add(out, "(not started)");
	} else if (place) {
		text_add_printable(out, place->function ?: "??");
		text_add_between(out, " ",
				 place->file ? path_name(place->file) : NULL,
				 "");
		if (place->file && place->line)
			text_printf(out, ":%u", place->line);
	}
}

void coro_table_write_cells(const struct coro_row *row, struct text *out)
{
	struct wait_age age = coro_row_age(row);

	text_printf(out, "%zu\t%s\t", row->id,
		    describe_state(row->coro->state));
	if (age.from) {
		text_add(out, age.is_minimum ? ">" : "");
		text_add_elapsed(out, age.us);
	}
	text_add(out, "\t");
	coro_table_write_who(row, out);
	text_add(out, "\t");
	coro_table_write_where(row, out);
}
