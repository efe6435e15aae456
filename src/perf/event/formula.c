#include "perf/event/formula.h"

#include "base/real_number.h"
#include "base/text.h"
#include "perf/event/cache.h"
#include "perf/event/constants.h"
#include "perf/event/generic.h"

#include <stdio.h>

#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

enum {
	DEPTH_MAX = 100,
	NODES_MAX = 4096,
	LEVELS = 6, /* of precedence */
};

/* After each read_* function, the last node is the root of what it read. */
struct parser {
	struct formula *formula;
	const char *at;
	unsigned depth;
	struct error *err;
};

static const struct infix {
	const char *text;
	enum formula_kind kind;
	unsigned level;
} operators[] = {
	{ "|", FORMULA_OR, 0 },	       { "^", FORMULA_XOR, 1 },
	{ "&", FORMULA_AND, 2 },       { "<=", FORMULA_AT_MOST, 3 },
	{ ">=", FORMULA_AT_LEAST, 3 }, { "==", FORMULA_EQUAL, 3 },
	{ "!=", FORMULA_UNEQUAL, 3 },  { "<", FORMULA_LESS, 3 },
	{ ">", FORMULA_GREATER, 3 },   { "+", FORMULA_ADD, 4 },
	{ "-", FORMULA_SUBTRACT, 4 },  { "*", FORMULA_MULTIPLY, 5 },
	{ "/", FORMULA_DIVIDE, 5 },    { "%", FORMULA_REMAINDER, 5 },
};

static const struct function {
	const char *name;
	enum formula_kind kind;
} functions[] = {
	{ "min", FORMULA_MIN },
	{ "max", FORMULA_MAX },
	{ "d_ratio", FORMULA_RATIO },
};

static bool expected(const struct parser *parser, const char *what)
{
	if (!*parser->at)
		return error_usage(parser->err, "the expression ends before %s",
				   what);
	return error_usage(parser->err,
			   "the expression needs %s before `%.24s`", what,
			   parser->at);
}

static void skip_space(struct parser *parser)
{
	parser->at += strspn(parser->at, " \t\r\n");
}

/* Skip TOKEN if it comes next. A word must match whole, not as a prefix. */
static bool take(struct parser *parser, const char *token)
{
	size_t length = strlen(token);

	skip_space(parser);
	if (!string_starts(parser->at, token) ||
	    (strchr(WORD, *token) && strspn(parser->at, WORD) != length))
		return false;
	parser->at += length;
	return true;
}

static bool need(struct parser *parser, const char *token)
{
	char quoted[8];

	snprintf(quoted, sizeof(quoted), "`%s`", token);
	return take(parser, token) || expected(parser, quoted);
}

static unsigned last(const struct parser *parser)
{
	return parser->formula->nodes.count - 1;
}

static bool add(struct parser *parser, struct formula_node node)
{
	if (parser->formula->nodes.count == NODES_MAX)
		return error_usage(parser->err,
				   "the expression has more than %d parts",
				   NODES_MAX);
	return array_add(&parser->formula->nodes, node) ||
	       error_no_memory(parser->err);
}

static bool add_number(struct parser *parser, double number)
{
	return add(parser, (struct formula_node){ .kind = FORMULA_NUMBER,
						  .number = number });
}

/* The last node is the right operand. */
static bool add_pair(struct parser *parser, enum formula_kind kind,
		     unsigned left)
{
	return add(parser,
		   (struct formula_node){ .kind = kind,
					  .operands = { left, last(parser) } });
}

/*
 * The length of the event name at AT, such as page-faults, or 0. Its hyphens
 * are not minus signs.
 */
static size_t hyphenated_length(const char *at)
{
	char name[32];
	size_t length = strspn(at, WORD "-");
	uint64_t config;

	snprintf(name, sizeof(name), "%.*s", (int)length, at);
	for (char *end = name + strlen(name); end; end = strrchr(name, '-')) {
		*end = '\0';
		if (generic_event_find(name) || cache_find(name, &config))
			return end - name;
	}
	return 0;
}

static bool take_name(struct parser *parser, struct text *name)
{
	const char *plain_end = parser->at + hyphenated_length(parser->at);

	for (const char *at = parser->at; *at; parser->at = ++at) {
		if (*at == '\\' && at[1])
			text_add_bytes(name, ++at, 1);
		else if (at < plain_end || strchr(WORD ":@", *at))
			text_add_bytes(name, *at == '@' ? "/" : at, 1);
		else
			break;
	}
	if (name->failed)
		return error_no_memory(parser->err);
	return name->length || expected(parser, "a number or a name");
}

static bool read_expression(struct parser *parser);

static bool read_call(struct parser *parser, const char *name)
{
	for (size_t i = 0; i < COUNT_OF(functions); i++) {
		if (!string_is(name, functions[i].name))
			continue;
		if (!read_expression(parser))
			return false;

		unsigned left = last(parser);

		return need(parser, ",") && read_expression(parser) &&
		       need(parser, ")") &&
		       add_pair(parser, functions[i].kind, left);
	}
	return error_usage(parser->err,
			   "there is no function %s, only min, max and d_ratio",
			   name);
}

static bool read_atom(struct parser *parser)
{
	AUTO_TEXT struct text name = { 0 };
	double number;

	if (take(parser, "("))
		return read_expression(parser) && need(parser, ")");
	if (take(parser, "#"))
		return take_name(parser, &name) &&
		       constants_find(text_string(&name), &number,
				      parser->err) &&
		       add_number(parser, number);
	if (strspn(parser->at, "0123456789."))
		return real_parse(&parser->at, &number)
			       ? add_number(parser, number)
			       : expected(parser, "a finite number");
	if (!take_name(parser, &name))
		return false;
	if (take(parser, "("))
		return read_call(parser, text_string(&name));
	if (!add(parser, (struct formula_node){ .kind = FORMULA_NAME,
						.name = name.data }))
		return false;
	name = (struct text){ 0 };
	return true;
}

static bool read_signed(struct parser *parser)
{
	bool negative = false;

	while (take(parser, "-"))
		negative = !negative;
	if (!negative)
		return read_atom(parser);
	if (!add_number(parser, 0))
		return false;

	unsigned zero = last(parser);

	return read_atom(parser) && add_pair(parser, FORMULA_SUBTRACT, zero);
}

static const struct infix *take_operator(struct parser *parser, unsigned level)
{
	for (size_t i = 0; i < COUNT_OF(operators); i++)
		if (operators[i].level == level &&
		    take(parser, operators[i].text))
			return &operators[i];
	return NULL;
}

static bool read_level(struct parser *parser, unsigned level)
{
	if (level == LEVELS)
		return read_signed(parser);
	if (!read_level(parser, level + 1))
		return false;
	for (const struct infix *infix;
	     (infix = take_operator(parser, level));) {
		unsigned left = last(parser);

		if (!read_level(parser, level + 1) ||
		    !add_pair(parser, infix->kind, left))
			return false;
	}
	return true;
}

/* The `if` has already been read. */
static bool read_if_else(struct parser *parser)
{
	struct formula_node node = { .kind = FORMULA_IF,
				     .operands[0] = last(parser) };

	if (!read_level(parser, 0))
		return false;
	node.operands[1] = last(parser);
	if (!need(parser, "else") || !read_expression(parser))
		return false;
	node.operands[2] = last(parser);
	return add(parser, node);
}

static bool read_expression(struct parser *parser)
{
	if (parser->depth == DEPTH_MAX)
		return error_usage(parser->err,
				   "the expression is nested more than %d deep",
				   DEPTH_MAX);
	parser->depth++;

	bool ok = read_level(parser, 0) &&
		  (!take(parser, "if") || read_if_else(parser));

	parser->depth--;
	return ok;
}

bool formula_init(struct formula *formula, const char *text, struct error *err)
{
	struct parser parser = { .formula = formula, .at = text, .err = err };

	*formula = (struct formula){ 0 };
	return read_expression(&parser) &&
	       (!*parser.at || expected(&parser, "an operator"));
}

void formula_fini(struct formula *formula)
{
	array_each (node, &formula->nodes)
		free(node->name);
	array_fini(&formula->nodes);
}
