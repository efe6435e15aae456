#include "commands/complete.h"

#include "base/file.h"

#include <glob.h>

static void offer(const char *word, const char *typed, struct text *out)
{
	if (string_starts(word, typed) && !strchr(word, '\n'))
		text_printf(out, "%s\n", word);
}

static void offer_options(const struct option *options, const char *typed,
			  struct text *out)
{
	for (const struct option *at = options; at && at->name; at++) {
		AUTO_TEXT struct text word = { 0 };

		text_printf(&word, "--%s", at->name);
		offer(text_string(&word), typed, out);
	}
}

static void offer_files(const char *typed, struct text *out)
{
	AUTO_FREE char *path = file_expand_path(typed);
	AUTO_TEXT struct text pattern = { 0 };
	glob_t found;

	if (!path || strpbrk(path, "*?[\\"))
		return;
	text_printf(&pattern, "%s*", path);
	if (glob(text_string(&pattern), GLOB_MARK, NULL, &found) != 0)
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		AUTO_TEXT struct text word = { 0 };

		/* Keep a ~ as it was typed. */
		text_add(&word, typed);
		if (string_starts(found.gl_pathv[i], path))
			text_add_printable(&word,
					   found.gl_pathv[i] + strlen(path));
		offer(text_string(&word), typed, out);
	}
	globfree(&found);
}

static void offer_coroutines(const struct frontend *frontend, const char *typed,
			     struct text *out)
{
	AUTO_TEXT struct text word = { 0 };
	struct snapshot_cache cache;
	struct snapshot snapshot = { 0 };
	struct warnings warnings = { 0 };
	struct error err;
	struct target *target = target_new(&warnings, &err);

	snapshot_cache_init(&cache, target, NULL);
	if (target && frontend->attach(target, &err) &&
	    snapshot_init(&snapshot, &cache, 0, &err)) {
		array_each (coro, &snapshot.coros) {
			text_clear(&word);
			text_add_hex(&word, coro->address);
			offer(text_string(&word), typed, out);
		}
	}
	snapshot_fini(&snapshot);
	snapshot_cache_fini(&cache);
	target_free(target);
	warnings_fini(&warnings);
}

static bool follows(const char *line, const char *typed, const char *word)
{
	size_t size = strlen(word);

	while (typed > line && typed[-1] == ' ')
		typed--;
	return (size_t)(typed - line) >= size &&
	       strncmp(typed - size, word, size) == 0;
}

/* The option whose value TYPED is, or NULL if TYPED is not a value. */
static const struct option *option_before(const struct option *options,
					  const char *line, const char *typed)
{
	for (const struct option *at = options; at && at->name; at++) {
		AUTO_TEXT struct text word = { 0 };

		text_printf(&word, "--%s", at->name);
		if (follows(line, typed, text_string(&word)))
			return option_takes_value(at) ? at : NULL;
	}
	return NULL;
}

static void offer_values(const struct option *option, const char *typed,
			 struct text *out)
{
	if (string_is_any(option->value, "FILE", "DIR"))
		offer_files(typed, out);
	for (const struct choice *at = option->choices; at && at->name; at++)
		offer(at->name, typed, out);
}

static const char *last_word(const char *line)
{
	const char *space = strrchr(line, ' ');

	return space ? space + 1 : line;
}

bool complete_is_value(const struct command *command, const char *line)
{
	return option_before(command->options, line, last_word(line));
}

size_t complete(const struct frontend *frontend, const struct command *command,
		const char *line, struct text *out)
{
	const char *typed = last_word(line);
	const struct option *option =
		option_before(command->options, line, typed)
			?: option_before(common_options, line, typed);

	if (option) {
		offer_values(option, typed, out);
	} else if (frontend && command->takes_coroutine &&
		   string_starts(typed, "0x")) {
		offer_coroutines(frontend, typed, out);
	} else {
		for (const char *const *at = command->keywords; at && *at; at++)
			offer(*at, typed, out);
		offer_options(command->options, typed, out);
		offer_options(common_options, typed, out);
	}
	return strlen(typed);
}
