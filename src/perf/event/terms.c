#include "perf/event/terms.h"

#include "perf/event/cpus.h"

#include <stdio.h>

static const char space[] = " \t\r\n";

char *terms_trim(char *text)
{
	size_t length = strlen(text);

	while (length && strchr(space, text[length - 1]))
		text[--length] = '\0';
	return text + strspn(text, space);
}

bool terms_parse(struct terms *terms, const char *text, struct error *err)
{
	terms->count = 0;
	if (snprintf(terms->text, sizeof(terms->text), "%s", text) >=
	    SYSFS_VALUE_MAX)
		return error_usage(err, "the terms are too long");
	for (char *rest = terms->text; rest;) {
		char *value = strsep(&rest, ",");
		const char *key = terms_trim(strsep(&value, "="));

		if (!*key || *key == '.')
			return error_usage(
				err, "a term lacks its name; write "
				     "DEVICE/EVENT/ or DEVICE/TERM=N,.../");
		if (terms->count == TERMS_MAX)
			return error_usage(err, "there are more than %d terms",
					   TERMS_MAX);
		terms->items[terms->count++] =
			(struct term){ key, value ? terms_trim(value) : NULL };
	}
	return true;
}

const struct term *terms_find(const struct terms *terms, const char *key)
{
	for (size_t i = terms->count; i-- > 0;)
		if (string_is(terms->items[i].key, key))
			return &terms->items[i];
	return NULL;
}

bool term_number(const struct term *term, uint64_t *out, struct error *err)
{
	*out = 1;
	return !term->value || sysfs_number(term->value, out) ||
	       error_usage(err,
			   "%s needs a number, such as 60 or 0x3c, not \"%s\"",
			   term->key, term->value);
}

bool term_place(const struct term *term, const char *format,
		uint64_t config[EVENT_CONFIGS], struct error *err)
{
	static const char *const words[EVENT_CONFIGS] = {
		"config:", "config1:", "config2:", "config3:", "config4:"
	};
	size_t word = 0;
	struct cpus bits; /* a list of bits has the syntax of a list of CPUs */
	unsigned width = 0;
	uint64_t value;

	while (word < COUNT_OF(words) && !string_starts(format, words[word]))
		word++;
	if (word == COUNT_OF(words) ||
	    !cpus_parse(&bits, format + strlen(words[word])))
		return error_set(err,
				 "%s has the format \"%s\", and only bits of "
				 "config, and config1 to config4, can be set",
				 term->key, format);
	if (!term_number(term, &value, err))
		return false;
	for (unsigned bit = 0; bit < 64; bit++) {
		if (!cpus_has(&bits, bit))
			continue;
		config[word] &= ~(UINT64_C(1) << bit);
		config[word] |= (value & 1) << bit;
		value >>= 1;
		width++;
	}
	return !value ||
	       error_usage(err, "%s does not fit the %u bit%s of %s",
			   term->value ?: "1", width, plural(width), term->key);
}
