#include "command/args.h"

#include "base/text.h"

#include <ctype.h>

const struct option common_options[] = {
	{ "json", NULL, "Answer with one JSON object." },
	{ "output", "FILE", "Write the answer to FILE, whole or not at all." },
	{ "help", NULL, "Print this help." },
	{ 0 },
};

/* The size of the space at AT. Web pages and chats turn them into U+00A0. */
static size_t space_at(const char *at)
{
	if (string_starts(at, "\xc2\xa0"))
		return 2;
	return *at == ' ' || (*at >= '\t' && *at <= '\r');
}

static const char *skip_spaces(const char *at)
{
	while (space_at(at))
		at += space_at(at);
	return at;
}

/* Read the word at *LINE as a shell would, and step past it. */
static bool read_word(const char **line, struct word *out, struct error *err)
{
	AUTO_TEXT struct text text = { 0 };
	const char *at = *line;
	char quote = 0;

	for (; *at && (quote || !space_at(at)); at++) {
		if (*at == quote) {
			quote = 0;
		} else if (!quote && (*at == '"' || *at == '\'')) {
			quote = *at;
		} else {
			at += *at == '\\' && quote != '\'' && at[1];
			text_add_bytes(&text, at, 1);
		}
	}
	if (quote)
		return error_usage(err, "the quote in %s is never closed",
				   *line);
	*out = (struct word){ text.failed ? NULL : strdup(text_string(&text)),
			      *line, at - *line };
	*line = skip_spaces(at);
	return out->text || error_no_memory(err);
}

static const struct option *find_option(const struct option *options,
					const char *name, size_t size)
{
	const struct option *lists[] = { options, common_options };

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		for (const struct option *at = lists[i]; at && at->name; at++)
			if (strncmp(at->name, name, size) == 0 &&
			    !at->name[size])
				return at;
	return NULL;
}

/*
 * The name in a word that is an option, or NULL. GDB's own options have one
 * dash, and editors turn two into an en or em dash, so all of those will do.
 */
static const char *option_name(const struct word *word)
{
	static const char *const dashes[] = { "--", "-", "\xe2\x80\x93",
					      "\xe2\x80\x94" };

	for (size_t i = 0; i < COUNT_OF(dashes); i++)
		if (string_starts(word->raw, dashes[i]) &&
		    isalpha((unsigned char)word->raw[strlen(dashes[i])]))
			return word->text + strlen(dashes[i]);
	return NULL;
}

static bool read_value(const struct option *option, const char *attached,
		       const char **line, char **out, struct error *err)
{
	struct word next;

	if (attached) {
		*out = strdup(attached);
		return *out || error_no_memory(err);
	}
	if (!**line || string_starts(*line, "--"))
		return error_usage(err, "--%s needs a value: --%s %s",
				   option->name, option->name, option->value);
	if (!read_word(line, &next, err))
		return false;
	*out = next.text;
	return true;
}

static bool add_option(struct args *args, const struct option *options,
		       const char *name, const char **line, struct error *err)
{
	size_t size = strcspn(name, "=");
	const char *attached = name[size] ? name + size + 1 : NULL;
	struct given_option given = {
		.option = string_is(name, "h")
				  ? find_option(NULL, "help", 4)
				  : find_option(options, name, size),
	};

	if (!given.option)
		return error_usage(err, "there is no option --%.*s", (int)size,
				   name);
	if (!given.option->value && attached)
		return error_usage(err, "--%s takes no value",
				   given.option->name);
	if (given.option->value &&
	    !read_value(given.option, attached, line, &given.value, err))
		return false;

	bool empty = given.value && !*given.value;

	if (!empty && array_add(&args->options, given))
		return true;
	free(given.value);
	return empty ? error_usage(err, "the value of --%s is empty",
				   given.option->name)
		     : error_no_memory(err);
}

bool args_init(struct args *args, const char *line,
	       const struct option *options, struct error *err)
{
	*args = (struct args){ 0 };
	for (line = skip_spaces(line); *line;) {
		struct word word;

		if (!read_word(&line, &word, err))
			return false;

		const char *name = option_name(&word);

		if (!name && array_add(&args->words, word))
			continue;

		bool ok = name ? add_option(args, options, name, &line, err)
			       : error_no_memory(err);

		free(word.text);
		if (!ok)
			return false;
	}
	return true;
}

void args_fini(struct args *args)
{
	array_each (word, &args->words)
		free(word->text);
	array_each (given, &args->options)
		free(given->value);
	array_fini(&args->words);
	array_fini(&args->options);
}

static const struct given_option *find_given(const struct args *args,
					     const char *name)
{
	const struct given_option *last = NULL;

	array_each (given, &args->options)
		if (string_is(given->option->name, name))
			last = given;
	return last;
}

bool args_has(const struct args *args, const char *name)
{
	return find_given(args, name) != NULL;
}

const char *args_value(const struct args *args, const char *name)
{
	const struct given_option *given = find_given(args, name);

	return given ? given->value : NULL;
}

/* A separator must start a group of three digits: 1,5 is not fifteen. */
static bool is_separator(const char *text, const char *at)
{
	return (*at == ',' || *at == '_') && at > text &&
	       strspn(at + 1, "0123456789") == 3;
}

bool args_number(const char *text, uint64_t *out)
{
	unsigned base = strncasecmp(text, "0x", 2) == 0 ? 16 : 10;
	const char *digits = base == 16 ? text + 2 : text;
	uint64_t value = 0;

	for (const char *at = digits; *at; at++) {
		int letter = tolower((unsigned char)*at);

		if (base == 10 && is_separator(digits, at))
			continue;
		if (!(base == 16 ? isxdigit(letter) : isdigit(letter)))
			return false;

		unsigned digit =
			isdigit(letter) ? letter - '0' : letter - 'a' + 10;

		if (__builtin_mul_overflow(value, base, &value) ||
		    __builtin_add_overflow(value, digit, &value))
			return false;
	}
	*out = value;
	return *digits != '\0';
}
