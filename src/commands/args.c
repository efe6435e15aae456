#include "commands/args.h"

#include "base/real_number.h"
#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>

const struct option common_options[] = {
	{ "json", NULL, "Answer with one JSON object.", 0 },
	{ "output", "FILE", "Write to FILE, whole or not at all; - is stdout.",
	  0 },
	{ "help", NULL, "Print this help.", 'h' },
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
			if ((size == 1 && at->letter == *name) ||
			    (strncmp(at->name, name, size) == 0 &&
			     !at->name[size]))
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
		       const struct word *word, const char **line,
		       struct error *err)
{
	const char *name = option_name(word);
	size_t size = strcspn(name, "=");
	const char *attached = name[size] ? name + size + 1 : NULL;
	struct given_option given = { find_option(options, name, size), NULL };

	/* As in -F99. Two dashes mean a long name, however it is misspelt. */
	if (!given.option && name == word->text + 1) {
		given.option = find_option(options, name, 1);
		attached = name + 1;
		if (given.option && !given.option->value)
			given.option = NULL;
	}
	if (!given.option)
		return error_usage(err, "there is no option %s%.*s",
				   size == 1 ? "-" : "--", (int)size, name);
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

		if (string_starts(line, "--") &&
		    (!line[2] || space_at(line + 2))) {
			args->rest = skip_spaces(line + 2);
			break;
		}
		if (!read_word(&line, &word, err))
			return false;

		const char *name = option_name(&word);

		if (!name && array_add(&args->words, word))
			continue;

		bool ok = name ? add_option(args, options, &word, &line, err)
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

bool args_choice(const struct args *args, const char *name, unsigned *out,
		 struct error *err)
{
	const struct given_option *given = find_given(args, name);

	if (!given)
		return true;

	const char *at = given->option->value;

	for (unsigned index = 0; *at; index++) {
		size_t size = strcspn(at, "|");

		if (strncasecmp(at, given->value, size) == 0 &&
		    !given->value[size]) {
			*out = index;
			return true;
		}
		at += size + (at[size] != '\0');
	}
	return error_usage(err, "--%s is one of %s, not \"%s\"", name,
			   given->option->value, given->value);
}

bool args_range(const struct args *args, const char *name, uint64_t least,
		uint64_t most, uint64_t *out, struct error *err)
{
	const char *text = args_value(args, name);

	if (!text || (args_number(text, out) && *out >= least && *out <= most))
		return true;
	return error_usage(err,
			   "--%s needs a whole number from %" PRIu64
			   " to %" PRIu64 ", not \"%s\"",
			   name, least, most, text);
}

bool args_limit(const struct args *args, uint64_t *out, struct error *err)
{
	const char *text = args_value(args, "limit");

	if (string_is(text, "-1"))
		*out = UINT64_MAX;
	else if (text && !args_number(text, out))
		return error_usage(err,
				   "--limit needs a whole number, or -1 for "
				   "all, not \"%s\"",
				   text);
	return true;
}

bool args_time(const struct args *args, const char *name, uint64_t *out,
	       struct error *err)
{
	static const struct {
		const char *name;
		double size;
	} units[] = {
		{ "", 1e9 },   { "ms", 1e6 },	{ "s", 1e9 },	 { "sec", 1e9 },
		{ "m", 60e9 }, { "min", 60e9 }, { "h", 3600e9 },
	};
	const char *text = args_value(args, name);
	const char *unit = text;
	double count = 0;

	if (!text)
		return true;
	real_parse(&unit, &count);
	unit = skip_spaces(unit);
	for (size_t i = 0; i < COUNT_OF(units); i++) {
		double time = count * units[i].size + 0.5;

		if (strcasecmp(unit, units[i].name) == 0 && time >= 1e6 &&
		    time < 24 * 3600e9 + 1) {
			*out = (uint64_t)time;
			return true;
		}
	}
	return error_usage(err,
			   "--%s needs a time from 1ms to 24h, such as 500ms, "
			   "2s or 1m, not \"%s\"",
			   name, text);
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
