#include "base/json_tree.h"

#include "base/text.h"

enum {
	DEPTH_MAX = 64
};

struct reader {
	const char *at, *end;
	unsigned line;
	struct error *err;
};

static bool expected(const struct reader *reader, const char *what)
{
	const char *at = reader->at;

	if (at == reader->end)
		return error_usage(reader->err, "the file ends before %s",
				   what);
	if (!*at)
		return error_usage(reader->err, "there is a zero byte; save "
						"the file as UTF-8");

	size_t length = strcspn(at, "\r\n");

	return error_usage(reader->err, "JSON needs %s before `%.*s`", what,
			   length < 24 ? (int)length : 24, at);
}

static bool take(struct reader *reader, const char *word)
{
	if (!string_starts(reader->at, word))
		return false;
	reader->at += strlen(word);
	return true;
}

static void skip_space(struct reader *reader)
{
	for (; *reader->at && strchr(" \t\r\n", *reader->at); reader->at++)
		reader->line += *reader->at == '\n' ||
				(*reader->at == '\r' && reader->at[1] != '\n');
}

static bool take_mark(struct reader *reader, const char *mark)
{
	skip_space(reader);
	return take(reader, mark);
}

static bool take_digits(struct reader *reader)
{
	size_t length = strspn(reader->at, "0123456789");

	reader->at += length;
	return length || expected(reader, "a digit");
}

static bool read_number(struct reader *reader)
{
	take(reader, "-");
	if ((!take(reader, "0") && !take_digits(reader)) ||
	    (take(reader, ".") && !take_digits(reader)))
		return false;
	if (!take(reader, "e") && !take(reader, "E"))
		return true;
	if (!take(reader, "+"))
		take(reader, "-");
	return take_digits(reader);
}

/* One \uXXXX, or 0. */
static unsigned take_unit(struct reader *reader)
{
	char digits[5] = "";

	if (!take(reader, "\\u"))
		return 0;
	memcpy(digits, reader->at, strnlen(reader->at, 4));
	if (strspn(digits, "0123456789abcdefABCDEF") != 4)
		return 0;
	reader->at += 4;
	return strtoul(digits, NULL, 16);
}

static void add_utf8(struct text *text, unsigned code)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	unsigned more = (code > 0x7f) + (code > 0x7ff) + (code > 0xffff);
	uint8_t bytes[4];

	for (unsigned i = more; i > 0; i--, code >>= 6)
		bytes[i] = 0x80 | (code & 0x3f);
	bytes[0] = leads[more] | code;
	text_add_bytes(text, bytes, more + 1);
}

static bool read_escape(struct reader *reader, struct text *text)
{
	static const char letters[] = "\"\\/bfnrt";
	static const char meanings[] = "\"\\/\b\f\n\r\t";
	const char *letter =
		reader->at[1] ? strchr(letters, reader->at[1]) : NULL;

	if (letter) {
		text_add_bytes(text, &meanings[letter - letters], 1);
		reader->at += 2;
		return true;
	}
	if (reader->at[1] != 'u')
		return expected(reader, "a second backslash");

	unsigned code = take_unit(reader);

	if (code >> 10 == 0xd800 >> 10) {
		unsigned low = take_unit(reader);

		if (low >> 10 == 0xdc00 >> 10)
			code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
	}
	if (!code || code >> 11 == 0xd800 >> 11)
		return error_usage(reader->err,
				   "a \\u escape does not give a character");
	add_utf8(text, code);
	return true;
}

/* From after the opening quote. */
static bool read_string(struct reader *reader, char **out)
{
	AUTO_TEXT struct text text = { 0 };

	while (!take(reader, "\"")) {
		if ((unsigned char)*reader->at < ' ')
			return error_usage(reader->err,
					   "a string is not closed before a "
					   "tab or the end of the line");
		if (*reader->at != '\\')
			text_add_bytes(&text, reader->at++, 1);
		else if (!read_escape(reader, &text))
			return false;
	}
	*out = text.failed ? NULL : strdup(text_string(&text));
	return *out || error_no_memory(reader->err);
}

static bool read_key(struct reader *reader, char **key)
{
	if (!take_mark(reader, "\""))
		return expected(reader, "a key in double quotes");
	return read_string(reader, key) &&
	       (take_mark(reader, ":") || expected(reader, "a colon"));
}

static bool read_value(struct reader *reader, struct json_tree *tree,
		       unsigned depth);

static bool read_children(struct reader *reader, struct json_tree *tree,
			  unsigned depth)
{
	bool is_object = tree->type == JSON_OBJECT;
	const char *closer = is_object ? "}" : "]";

	if (depth == DEPTH_MAX)
		return error_usage(reader->err,
				   "values are nested more than %d deep",
				   DEPTH_MAX);
	if (take_mark(reader, closer))
		return true;
	do {
		if (take_mark(reader, closer))
			return error_usage(reader->err,
					   "JSON allows no comma before %s",
					   closer);
		if (!array_add(&tree->children, (struct json_tree){ 0 }))
			return error_no_memory(reader->err);

		struct json_tree *child = array_last(&tree->children);

		if ((is_object && !read_key(reader, &child->key)) ||
		    !read_value(reader, child, depth + 1))
			return false;
	} while (take_mark(reader, ","));
	return take(reader, closer) ||
	       expected(reader, is_object ? "a comma or }" : "a comma or ]");
}

static bool read_value(struct reader *reader, struct json_tree *tree,
		       unsigned depth)
{
	skip_space(reader);
	tree->line = reader->line;
	if (take(reader, "null"))
		return true;
	if (take(reader, "\"")) {
		tree->type = JSON_STRING;
		return read_string(reader, &tree->string);
	}
	if (*reader->at == '{' || *reader->at == '[') {
		tree->type = *reader->at++ == '{' ? JSON_OBJECT : JSON_ARRAY;
		return read_children(reader, tree, depth);
	}
	tree->type = JSON_SCALAR;
	if (*reader->at >= '0' && *reader->at <= '9')
		tree->number = strtoull(reader->at, NULL, 10);
	if (*reader->at == '-' || (*reader->at >= '0' && *reader->at <= '9'))
		return read_number(reader);
	tree->number = take(reader, "true");
	return tree->number || take(reader, "false") ||
	       expected(reader, "a value");
}

bool json_tree_init(struct json_tree *tree, const char *text, size_t size,
		    struct error *err)
{
	struct reader reader = { text, text + size, 1, err };

	*tree = (struct json_tree){ 0 };
	if (take(&reader, "\xff\xfe") || take(&reader, "\xfe\xff"))
		return error_usage(err, "the file is UTF-16; save it as UTF-8");
	take(&reader, "\xef\xbb\xbf");
	if (read_value(&reader, tree, 0)) {
		skip_space(&reader);
		if (reader.at == reader.end)
			return true;
		expected(&reader, "the end of the file");
	}
	return error_wrap(err, "line %u", reader.line);
}

void json_tree_fini(struct json_tree *tree)
{
	array_each (child, &tree->children)
		json_tree_fini(child);
	array_fini(&tree->children);
	free(tree->key);
	free(tree->string);
}

const struct json_tree *json_tree_get(const struct json_tree *object,
				      const char *key)
{
	const struct json_tree *found = NULL;

	array_each (child, &object->children)
		if (string_is(child->key, key))
			found = child;
	return found;
}
