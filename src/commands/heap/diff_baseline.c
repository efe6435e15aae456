#include "commands/heap/diff_baseline.h"

#include "base/file.h"
#include "base/json_file.h"

#include <ctype.h>
#include <math.h>

enum { FILE_SIZE_MAX = 64 << 20 };

static const char *const list_keys[] = {
	[DIFF_BASELINE_CLASSES] = "classes",
	[DIFF_BASELINE_INSTANCES] = "instances",
	[DIFF_BASELINE_BLOCKS] = "blocks",
};

static bool has_value(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return value && !json_is_null(value);
}

/* Other tools may write 325 as 325.0 or 3.25e2. If null, OUT is unchanged. */
static bool read_integer(const json_t *object, const char *key, uint64_t *out,
			 struct error *err)
{
	const json_t *value = json_object_get(object, key);
	double real = json_number_value(value);

	if (!has_value(object, key))
		return true;
	if (!json_is_number(value))
		return error_usage(err, "\"%s\" must be a number%s", key,
				   json_is_string(value) ? ", without quotes"
							 : "");
	if (real < 0 || real != floor(real))
		return error_usage(
			err, "\"%s\" must be a whole number, and not negative",
			key);
	if (json_is_real(value) && real >= 0x1p53)
		return error_usage(err,
				   "\"%s\" is too large to be exact with a "
				   "point or an exponent; write all its digits",
				   key);
	*out = json_is_real(value) ? (uint64_t)real
				   : (uint64_t)json_integer_value(value);
	return true;
}

static bool read_needed(const json_t *object, const char *key, uint64_t *out,
			struct error *err)
{
	return has_value(object, key)
		       ? read_integer(object, key, out, err)
		       : error_usage(err, "there is no \"%s\"", key);
}

static bool read_flag(const json_t *object, const char *key, bool *out,
		      struct error *err)
{
	const json_t *value = json_object_get(object, key);

	*out = json_is_true(value);
	return !has_value(object, key) || json_is_boolean(value) ||
	       error_usage(err, "\"%s\" must be true or false", key);
}

static bool read_row(const json_t *item, enum diff_baseline_list list,
		     struct diff_baseline_row *row, struct error *err)
{
	const char *address =
		json_string_value(json_object_get(item, "address"));
	const char *class = json_string_value(json_object_get(item, "class"));

	if (list == DIFF_BASELINE_BLOCKS) {
		if (!read_needed(item, "size", &row->size, err) ||
		    !read_needed(item, "count", &row->count, err))
			return false;
		if (!has_value(item, "class"))
			return true;
	}
	if (!class || !*class)
		return error_usage(err, "\"class\" must be a name, in quotes");
	if (isspace((unsigned char)*class) ||
	    isspace((unsigned char)class[strlen(class) - 1]))
		return error_usage(err, "the class \"%s\" has space around it",
				   class);
	row->class = class;
	if (list == DIFF_BASELINE_INSTANCES)
		return address && args_number(address, &row->address)
			       ? read_flag(item, "inferred", &row->inferred,
					   err)
			       : error_usage(
					 err,
					 "\"address\" must be a string such as \"0x1f40\"");
	if (!has_value(item, "count"))
		return error_usage(err, "the class %s has no \"count\"", class);
	return read_integer(item, "count", &row->count, err) &&
	       read_integer(item, "bytes", &row->bytes, err);
}

static int by_class(const void *left, const void *right)
{
	return strcmp(((const struct diff_baseline_row *)left)->class,
		      ((const struct diff_baseline_row *)right)->class);
}

static bool check_one_row_each(struct diff_baseline *baseline,
			       struct error *err)
{
	array_sort(&baseline->rows, by_class);
	for (size_t i = 1; i < baseline->rows.count; i++) {
		const struct diff_baseline_row *row = &baseline->rows.items[i];

		if (by_class(row - 1, row) == 0)
			return error_usage(err, "the class %s has two rows",
					   row->class);
	}
	return true;
}

static bool read_rows(struct diff_baseline *baseline,
		      enum diff_baseline_list list, struct error *err)
{
	const json_t *items = json_object_get(baseline->file, list_keys[list]);

	for (size_t i = 0; i < json_array_size(items); i++) {
		struct diff_baseline_row row = { 0 };

		if (!read_row(json_array_get(items, i), list, &row, err))
			return error_wrap(err, "row %zu of \"%s\"", i + 1,
					  list_keys[list]);
		if (!array_add(&baseline->rows, row))
			return error_no_memory(err);
	}
	return list != DIFF_BASELINE_CLASSES ||
	       check_one_row_each(baseline, err);
}

/* Check that FILE is an answer that has the whole list KEY. */
static bool check_answer(struct request *request, const json_t *file,
			 const char *key, const char *path, struct error *err)
{
	uint64_t schema = SCHEMA_VERSION;
	bool limited;
	bool complete;

	if (!read_integer(file, "schema", &schema, err) ||
	    !read_flag(file, "limited", &limited, err) ||
	    !read_flag(file, "complete", &complete, err))
		return error_wrap(err, "%s", path);
	if (schema > SCHEMA_VERSION)
		return error_usage(
			err,
			"%s is from a later stplugin: its schema is not %d",
			path, SCHEMA_VERSION);
	if (!json_is_array(json_object_get(file, key)))
		return error_usage(err,
				   "%s has no list of %s; write it with the "
				   "same command and --json --output",
				   path, key);
	if (limited || has_value(file, "diff"))
		return error_usage(err,
				   "%s has only some of the %s; write it with "
				   "--limit -1 and without --diff",
				   path, key);
	if (!complete)
		warnings_add(
			&request->warnings,
			"%s may lack some objects; those will be shown as new",
			path);
	return true;
}

bool diff_baseline_read(struct request *request, enum diff_baseline_list list,
			struct diff_baseline *baseline, struct error *err)
{
	const char *given = args_value(&request->args, "diff");

	if (!given)
		return true;

	const char *path = baseline->path = file_expand_path(given);

	if (!path)
		return error_no_memory(err);
	baseline->file = json_file_load(path, JSON_FILE_ANSWER, FILE_SIZE_MAX,
					"compare histograms instead", err);
	if (!baseline->file ||
	    !check_answer(request, baseline->file, list_keys[list], path, err))
		return false;
	return read_rows(baseline, list, err) || error_wrap(err, "%s", path);
}

void diff_baseline_fini(struct diff_baseline *baseline)
{
	array_fini(&baseline->rows);
	json_decref(baseline->file);
	free(baseline->path);
}

bool diff_baseline_total(const struct diff_baseline *baseline, const char *key,
			 uint64_t *out, struct error *err)
{
	return read_needed(baseline->file, key, out, err) ||
	       error_wrap(err, "%s", baseline->path);
}

bool diff_baseline_part(const struct diff_baseline *baseline, const char *kind,
			uint64_t *out, struct error *err)
{
	const json_t *parts = json_object_get(baseline->file, "parts");

	*out = 0;
	for (size_t i = 0; i < json_array_size(parts); i++)
		if (string_is(json_string_value(json_object_get(
				      json_array_get(parts, i), "kind")),
			      kind))
			return read_integer(json_array_get(parts, i), "bytes",
					    out, err) ||
			       error_wrap(err, "%s: the part %s",
					  baseline->path, kind);
	return error_usage(err, "%s has no part \"%s\"", baseline->path, kind);
}
