/* A metric's expression, as a tree. */
#pragma once

#include "base/array.h"
#include "base/error.h"

enum formula_kind {
	FORMULA_NUMBER,
	FORMULA_NAME,
	FORMULA_IF, /* `A if B else C` has the operands A, B and C */

	/* The rest have two operands. */
	FORMULA_OR,
	FORMULA_XOR,
	FORMULA_AND,
	FORMULA_AT_MOST,
	FORMULA_AT_LEAST,
	FORMULA_EQUAL,
	FORMULA_UNEQUAL,
	FORMULA_LESS,
	FORMULA_GREATER,
	FORMULA_ADD,
	FORMULA_SUBTRACT,
	FORMULA_MULTIPLY,
	FORMULA_DIVIDE,
	FORMULA_REMAINDER,
	FORMULA_MIN,
	FORMULA_MAX,
	FORMULA_RATIO,
};

struct formula_node {
	enum formula_kind kind;
	unsigned operands[3]; /* indexes of earlier nodes */
	double number;
	char *name; /* without escapes, and with / for @ */
};

struct formula {
	ARRAY(struct formula_node) nodes; /* the last is the root */
};

/* Call formula_fini even after a failure. */
bool formula_init(struct formula *formula, const char *text, struct error *err);
void formula_fini(struct formula *formula);
