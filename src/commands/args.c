#include "commands/args.h"

#include "base/real_number.h"

#include <ctype.h>

const struct option common_options[] = {
	{ "json", NULL, "Answer with one JSON object." },
	{ "output", "FILE",
	  "Write the answer to FILE atomically; - is stdout." },
	{ "help", NULL, "Print this help.", 'h' },
	{ 0 },
};

void option_write_value(const struct option *option, struct text *out)
{
	text_add(out, option->value ?: "");
	for (const struct choice *at = option->choices; at && at->name; at++)
		text_printf(out, "%s%s", at == option->choices ? "" : "|",
			    at->name);
}

/* The size of the space at AT, or 0. Text from a web page may have U+00A0. */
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
	for (const struct option *at = options; at && at->name; at++)
		if ((size == 1 && at->letter == *name) ||
		    (strncmp(at->name, name, size) == 0 && !at->name[size]))
			return at;
	return NULL;
}

/*
 * If WORD looks like an option, return what follows its dashes; otherwise NULL.
 * GDB's own options have one dash, and editors turn two dashes into an en or em
 * dash, so all of those are accepted.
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

/*
 * Return the option of OPTIONS or MORE that WORD names, or NULL. *VALUE is the
 * value inside the word, as in --freq=99 or -F99, or NULL.
 */
static const struct option *match_option(const struct option *options,
					 const struct option *more,
					 const struct word *word,
					 const char **value)
{
	const char *name = option_name(word);

	if (!name)
		return NULL;

	size_t size = strcspn(name, "=");
	const struct option *option = find_option(options, name, size)
					      ?: find_option(more, name, size);

	*value = name[size] ? name + size + 1 : NULL;
	if (option || name != word->text + 1)
		return option;

	/* After a single dash, it may be a letter and its value. */
	option = find_option(options, name, 1);
	*value = name + 1;
	return option && option_takes_value(option) ? option : NULL;
}

/* VALUE is NULL if none was given. */
static bool add_option(struct args *args, const struct option *option,
		       const char *value, struct error *err)
{
	if (value && !option_takes_value(option))
		return error_usage(err, "--%s takes no value", option->name);
	if (option_takes_value(option) && (!value || !*value)) {
		AUTO_TEXT struct text form = { 0 };

		option_write_value(option, &form);
		return error_usage(err, "--%s needs a value%s: --%s %s",
				   option->name,
				   value ? ", and the one given is empty" : "",
				   option->name, text_string(&form));
	}
	if (!array_add(&args->options, (struct given_option){ option, NULL }) ||
	    (value && !(array_last(&args->options)->value = strdup(value))))
		return error_no_memory(err);
	return true;
}

static bool add_word(struct args *args, struct word word, struct error *err)
{
	word.text = strdup(word.text);
	if (word.text && array_add(&args->words, word))
		return true;
	free(word.text);
	return error_no_memory(err);
}

static void word_fini(struct word *word)
{
	free(word->text);
}

/* Read the next word of *LINE. If it is an option, read its value too. */
static bool read_argument(struct args *args, const struct option *options,
			  const char **line, struct error *err)
{
	CLEANUP(word_fini) struct word word = { 0 };
	CLEANUP(word_fini) struct word next = { 0 };
	const char *value;

	if (!read_word(line, &word, err))
		return false;

	const char *name = option_name(&word);

	if (!name)
		return add_word(args, word, err);

	const struct option *option =
		match_option(options, common_options, &word, &value);
	int size = (int)strcspn(name, "=");

	if (!option)
		return error_usage(err, "there is no option %s%.*s",
				   size == 1 ? "-" : "--", size, name);
	if (option_takes_value(option) && !value && **line &&
	    !string_starts(*line, "--") && !read_word(line, &next, err))
		return false;
	return add_option(args, option, value ?: next.text, err);
}

bool args_init(struct args *args, const char *line,
	       const struct option *options, struct error *err)
{
	*args = (struct args){ 0 };
	for (line = skip_spaces(line); *line;) {
		if (string_starts(line, "--") &&
		    (!line[2] || space_at(line + 2))) {
			args->rest = skip_spaces(line + 2);
			break;
		}
		if (!read_argument(args, options, &line, err))
			return false;
	}
	return true;
}

bool args_init_argv(struct args *args, char *const *argv,
		    const struct option *options, struct error *err)
{
	*args = (struct args){ 0 };
	for (; *argv; argv++) {
		struct word word = { *argv, *argv, strlen(*argv) };
		const char *value = NULL;
		const struct option *option =
			match_option(options, NULL, &word, &value);

		/*
		 * -p12 is ours, but -pattern may be the value of an unknown
		 * option.
		 */
		if (value == *argv + 2 && !isdigit((unsigned char)*value))
			option = NULL;
		if (option && option_takes_value(option) && !value && argv[1])
			value = *++argv;
		if (!(option ? add_option(args, option, value, err)
			     : add_word(args, word, err)))
			return false;
	}
	return true;
}

void args_fini(struct args *args)
{
	array_each (word, &args->words)
		word_fini(word);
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
	AUTO_TEXT struct text choices = { 0 };

	if (!given)
		return true;
	for (const struct choice *at = given->option->choices; at->name; at++)
		if (strcasecmp(at->name, given->value) == 0) {
			*out = at->value;
			return true;
		}
	option_write_value(given->option, &choices);
	return error_usage(err, "--%s is one of %s, not \"%s\"", name,
			   text_string(&choices), given->value);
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
		return error_usage(
			err,
			"--limit needs a whole number, or -1 for all, not \"%s\"",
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

/* A separator must be followed by three digits: 1,5 is not fifteen. */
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
