/* The terms between an event's slashes, such as `event=0x3c,edge`. */
#pragma once

#include "perf/event/event.h"
#include "perf/event/sysfs.h"

enum { TERMS_MAX = 32 };

struct term {
	const char *key;
	const char *value; /* NULL if it has none */
};

struct terms {
	struct term items[TERMS_MAX];
	size_t count;
	char text[SYSFS_VALUE_MAX]; /* what the items point into */
};

bool terms_parse(struct terms *terms, const char *text, struct error *err);

/* The last term with KEY, or NULL. */
const struct term *terms_find(const struct terms *terms, const char *key);

/* TERM's number; 1 if it has no value. */
bool term_number(const struct term *term, uint64_t *out, struct error *err);

/* Store TERM's number in the bits that FORMAT names: `config:0-7,32-35`. */
bool term_place(const struct term *term, const char *format,
		uint64_t config[EVENT_CONFIGS], struct error *err);

/* Cut the space off both ends of TEXT, in place. */
char *terms_trim(char *text);
