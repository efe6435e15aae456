/* JSON files that the user names, parsed by Jansson. */
#pragma once

#include "base/error.h"

#include <jansson.h>

enum json_file_kind {
	JSON_FILE_PLAIN, /* one object or array, and nothing else */

	/* Our answer: no duplicate keys, and maybe GDB's lines around it. */
	JSON_FILE_ANSWER,
};

/*
 * Return the value in PATH, for json_decref; or NULL. Errors name the file and
 * the line. REMEDY is the advice for a file that is larger than LIMIT.
 */
json_t *json_file_load(const char *path, enum json_file_kind kind, size_t limit,
		       const char *remedy, struct error *err);
