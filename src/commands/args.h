/* The option parser: it splits a command line into options and other words. */
#pragma once

#include "base/array.h"
#include "base/text.h"

/* Tables of options leave out the last members where they do not need them. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

/* A value that an option accepts. A table of them ends with a NULL name. */
struct choice {
	const char *name;
	unsigned value;
};

/* It is a flag if it has no VALUE or CHOICES. A table ends with a NULL name. */
struct option {
	const char *name;  /* without the dashes */
	const char *value; /* what the help calls its value, such as FILE */
	const char *help;
	char letter; /* its short form, or 0 */
	const struct choice *choices;
};

struct word {
	char *text;	 /* without its quotes */
	const char *raw; /* where it is in the line */
	size_t raw_size;
};

struct given_option {
	const struct option *option;
	char *value;
};

struct args {
	ARRAY(struct word) words;
	ARRAY(struct given_option) options;
	const char *rest; /* the unparsed text after a lone --, or NULL */
};

/* The options that every command takes. */
extern const struct option common_options[];

static inline bool option_takes_value(const struct option *option)
{
	return option->value || option->choices;
}

/* Write its value as the help shows it: `FILE`, or `exact|sample`. */
void option_write_value(const struct option *option, struct text *out);

/*
 * Parse LINE, which is quoted as in a shell, and may have OPTIONS and the
 * common options. LINE must outlive ARGS. Call args_fini after a failure too.
 */
bool args_init(struct args *args, const char *line,
	       const struct option *options, struct error *err);

/*
 * The same for ARGV, which a shell has already split, and which ends with NULL.
 * Everything but OPTIONS is kept as a word, even if it looks like an option.
 */
bool args_init_argv(struct args *args, char *const *argv,
		    const struct option *options, struct error *err);
void args_fini(struct args *args);

bool args_has(const struct args *args, const char *name);

/* The last value given to option NAME, or NULL. */
const char *args_value(const struct args *args, const char *name);

/* The next four read an option's value. If it is absent, OUT is unchanged. */

/* The `value` of one of the option's choices. */
bool args_choice(const struct args *args, const char *name, unsigned *out,
		 struct error *err);

/* A number from LEAST to MOST. */
bool args_range(const struct args *args, const char *name, uint64_t least,
		uint64_t most, uint64_t *out, struct error *err);

/* The number of rows in --limit. For -1, which means all, it is UINT64_MAX. */
bool args_limit(const struct args *args, uint64_t *out, struct error *err);

/* A DURATION from 1 ms to 24 hours, in nanoseconds. */
bool args_time(const struct args *args, const char *name, uint64_t *out,
	       struct error *err);

/* A whole number as people type it: 30000, 30,000, 30_000 or 0x7530. */
bool args_number(const char *text, uint64_t *out);
