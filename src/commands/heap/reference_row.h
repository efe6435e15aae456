/* One pointer in the answer of st_refs: where it is, and what holds it. */
#pragma once

#include "commands/command.h"
#include "heap/references.h"

struct reference_row {
	uint64_t address, value; /* ADDRESS is 0 for a register */
	const char *reg;	 /* the register's name, or NULL */
	enum place_kind kind;
	bool live; /* false if that is unknown */

	/* On the heap or in a global. */
	uint64_t start; /* of the object, block or variable; 0 if unknown */
	uint64_t block_size;
	const char *class;
	struct text global, field;

	/* On a stack or in a register. */
	uint64_t coro_address;
	size_t coro_id;
	int tid;
	struct slot slot;
	const struct source_place *frame; /* NULL if there is none */

	bool in_chain; /* it is a step of --path */
	enum doubt doubt;
};

/* Fill a ROW that is zeroed, except perhaps for IN_CHAIN. */
void reference_row_init(struct reference_row *row, struct address_map *map,
			const struct reference *reference);
void reference_row_fini(struct reference_row *row);

/* Add ROW to the answer, as data or as a line of text. */
void reference_row_emit(struct request *request,
			const struct reference_row *row);
void reference_row_write(struct request *request,
			 const struct reference_row *row);
