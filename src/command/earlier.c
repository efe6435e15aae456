#include "command/earlier.h"

#include "base/file.h"

enum {
	FILE_SIZE_MAX = 64 << 20
};

const char *earlier_string(const struct json_tree *row, const char *key)
{
	const struct json_tree *value = json_tree_get(row, key);

	return value ? value->string : NULL;
}

uint64_t earlier_number(const struct json_tree *row, const char *key)
{
	const struct json_tree *value = json_tree_get(row, key);

	return value ? value->number : 0;
}

static bool load(const char *path, struct json_tree *tree, struct error *err)
{
	size_t size;
	AUTO_FREE char *text = file_load(
		path, FILE_SIZE_MAX, "compare histograms instead", &size, err);

	return text && (json_tree_init(tree, text, size, err) ||
			error_wrap(err, "%s", path));
}

/* As a spreadsheet may leave them. They would be read as 0. */
static bool check_numbers(const struct json_tree *rows, const char *path,
			  struct error *err)
{
	static const char *const keys[] = { "count", "bytes" };

	array_each (row, &rows->children)
		for (size_t i = 0; i < COUNT_OF(keys); i++)
			if (earlier_string(row, keys[i]))
				return error_usage(
					err,
					"%s: line %u: \"%s\" must be a number, "
					"without quotes",
					path, row->line, keys[i]);
	return true;
}

bool earlier_read(struct request *request, const char *key,
		  struct json_tree *tree, const struct json_tree **rows,
		  struct error *err)
{
	const char *given = args_value(&request->args, "diff");

	if (!given)
		return true;

	AUTO_FREE char *path = file_expand_path(given);

	if (!path)
		return error_no_memory(err);
	if (!load(path, tree, err))
		return false;
	if (earlier_number(tree, "schema") > SCHEMA_VERSION)
		return error_usage(
			err,
			"%s is from a later stplugin: its schema is not %d",
			path, SCHEMA_VERSION);
	*rows = json_tree_get(tree, key);

	bool sound = *rows && (*rows)->type == JSON_ARRAY;

	for (size_t i = 0; sound && i < (*rows)->children.count; i++)
		sound = earlier_string(&(*rows)->children.items[i], "class");
	if (!sound)
		return error_usage(err,
				   "%s has no list of %s; write it with the "
				   "same command and --json --output",
				   path, key);
	if (!check_numbers(*rows, path, err))
		return false;
	if (earlier_number(tree, "limited") || earlier_string(tree, "diff"))
		return error_usage(err,
				   "%s has only some of the %s; write it with "
				   "--limit -1 and without --diff",
				   path, key);
	if (!earlier_number(tree, "complete"))
		caveats_warn(&request->caveats,
			     "%s may lack some objects, which then seem new",
			     path);
	if (request->emitter)
		emit_string(request->emitter, "diff", path);
	return true;
}
