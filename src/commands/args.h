/* A command line, split into options and the words that remain. */
#pragma once

#include "base/array.h"
#include "base/error.h"

struct option {
	const char *name;  /* without the dashes */
	const char *value; /* as help calls it, or `a|b`; NULL for a flag */
	const char *help;
	char letter; /* its short form, or 0 */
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
	const char *rest; /* what follows a lone --, as it is; or NULL */
};

/* What every command takes. Lists of options end with a NULL name. */
extern const struct option common_options[];

/* LINE must outlive ARGS, which needs args_fini after a failure too. */
bool args_init(struct args *args, const char *line,
	       const struct option *options, struct error *err);
void args_fini(struct args *args);

bool args_has(const struct args *args, const char *name);

/* The last value given to option NAME, or NULL. */
const char *args_value(const struct args *args, const char *name);

/* The index of option NAME's value among its `a|b`. Absent, it leaves OUT. */
bool args_choice(const struct args *args, const char *name, unsigned *out,
		 struct error *err);

/* Its value as a number from LEAST to MOST. Absent, it leaves OUT. */
bool args_range(const struct args *args, const char *name, uint64_t least,
		uint64_t most, uint64_t *out, struct error *err);

/* --limit as a number of rows, where -1 is all. Absent, it leaves OUT. */
bool args_limit(const struct args *args, uint64_t *out, struct error *err);

/* Its value as a DURATION above 0, in nanoseconds. Absent, it leaves OUT. */
bool args_time(const struct args *args, const char *name, uint64_t *out,
	       struct error *err);

/* A whole number as people type it: 30000, 30,000, 30_000 or 0x7530. */
bool args_number(const char *text, uint64_t *out);
