/* A strict reader of JSON, for small files that people write. */
#pragma once

#include "base/array.h"
#include "base/error.h"

enum json_type {
	JSON_NULL,
	JSON_SCALAR, /* a number, true or false */
	JSON_STRING,
	JSON_ARRAY,
	JSON_OBJECT,
};

struct json_tree {
	enum json_type type;
	unsigned line;
	char *key; /* in an object */
	char *string;
	uint64_t number; /* the digits that a scalar starts with; 1 for true */
	ARRAY(struct json_tree) children;
};

/*
 * Parse the SIZE bytes of TEXT, which a zero byte follows. Errors name the
 * line. TREE needs json_tree_fini after a failure too.
 */
bool json_tree_init(struct json_tree *tree, const char *text, size_t size,
		    struct error *err);
void json_tree_fini(struct json_tree *tree);

/* The last member of OBJECT with KEY, or NULL. */
const struct json_tree *json_tree_get(const struct json_tree *object,
				      const char *key);
