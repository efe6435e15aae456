#include "base/json_file.h"

#include "base/file.h"
#include "base/util.h"

#include <locale.h>

static const char SPACES[] = " \t\r\n";

static int line_of(const char *text, const char *place)
{
	int line = 1;

	for (; text < place; text++)
		line += *text == '\n';
	return line;
}

/* Find one of MARKS at the start of a line or after GDB's prompt, or NULL. */
static const char *find_mark(const char *at, const char *marks)
{
	static const char prompt[] = "(gdb)";

	while (*(at += strspn(at, SPACES))) {
		if (strchr(marks, *at))
			return at;
		at += string_starts(at, prompt) ? strlen(prompt)
						: strcspn(at, "\r\n");
	}
	return NULL;
}

/* Jansson parses numbers by the locale, and Guile sets the user's locale. */
static json_t *parse(const char *text, size_t flags, json_error_t *problem)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);

	if (!plain)
		return NULL;

	locale_t usual = uselocale(plain);
	json_t *value = json_loads(text, flags, problem);

	uselocale(usual);
	freelocale(plain);
	return value;
}

static bool check_rest(const char *text, const char *rest, struct error *err)
{
	const char *more = strspn(rest, " \t") < strcspn(rest, "\r\n")
				   ? rest
				   : find_mark(rest, "{}");

	return !more ||
	       error_usage(err,
			   "line %d: there is more after the first JSON "
			   "object; keep only one answer in the file",
			   line_of(text, more));
}

static bool read_text(const char *text, size_t size, enum json_file_kind kind,
		      json_t **out, struct error *err)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	bool is_answer = kind == JSON_FILE_ANSWER;
	json_error_t problem = { 0 };

	if (strlen(text) < size)
		return error_usage(
			err,
			"there is a zero byte, as in UTF-16; save the file as UTF-8");
	if (string_starts(text, byte_order_mark))
		text += strlen(byte_order_mark);

	const char *start = is_answer ? find_mark(text, "{") : text;

	if (!start)
		return error_usage(err, "no line begins a JSON object; write "
					"the file with --json --output");
	*out = parse(start,
		     is_answer ? JSON_REJECT_DUPLICATES | JSON_DISABLE_EOF_CHECK
			       : 0,
		     &problem);
	if (*out)
		return check_rest(text, start + problem.position, err);
	if (!*problem.text)
		return error_no_memory(err);
	return error_usage(err, "line %d: invalid JSON: %s",
			   line_of(text, start) - 1 + problem.line,
			   problem.text);
}

json_t *json_file_load(const char *path, enum json_file_kind kind, size_t limit,
		       const char *remedy, struct error *err)
{
	size_t size;
	AUTO_FREE char *text = file_load(path, limit, remedy, &size, err);
	json_t *value = NULL;

	if (!text || read_text(text, size, kind, &value, err))
		return value;
	json_decref(value);
	error_prefix(err, "%s", path);
	return NULL;
}
