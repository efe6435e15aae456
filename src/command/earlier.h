/* An earlier answer of st_instances, for --diff. */
#pragma once

#include "base/json_tree.h"
#include "command/command.h"

/*
 * Read the file of --diff into the zeroed TREE, and give its array KEY, each of
 * whose items has a "class". *ROWS stays NULL without the option.
 */
bool earlier_read(struct request *request, const char *key,
		  struct json_tree *tree, const struct json_tree **rows,
		  struct error *err);

/* NULL if ROW has no such string. */
const char *earlier_string(const struct json_tree *row, const char *key);

/* 0 if ROW has no such number. */
uint64_t earlier_number(const struct json_tree *row, const char *key);
