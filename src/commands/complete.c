#include "commands/complete.h"

#include "base/file.h"
#include "base/intern_pool.h"
#include "cxx/hierarchy.h"

#include <glob.h>
#include <stdio.h>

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

/* What only the target can complete. */
enum subject { OF_COROUTINES, OF_STREAMS, OF_CIDS, OF_CLASSES };

static void offer_once(struct map *seen, const char *word, const char *typed,
		       struct text *out)
{
	AUTO_TEXT struct text printable = { 0 };
	size_t before = seen->count;

	if (!string_starts(word, typed) || !pool_string(seen, word) ||
	    seen->count == before)
		return;
	text_add_printable(&printable, word);
	offer(text_string(&printable), typed, out);
}

static void offer_from_coroutines(struct snapshot *snapshot,
				  enum subject subject, struct map *seen,
				  const char *typed, struct text *out)
{
	CLEANUP(identities_fini)
	struct identities identities = { .snapshot = snapshot };

	array_each (coro, &snapshot->coros) {
		struct identity who =
			subject == OF_COROUTINES
				? (struct identity){ 0 }
				: identities_get(&identities, coro);
		char address[24];

		snprintf(address, sizeof(address), "%#" PRIx64, coro->address);
		offer_once(seen,
			   subject == OF_STREAMS ? who.stream
			   : subject == OF_CIDS	 ? who.cid
						 : address,
			   typed, out);
	}
}

static void offer_from_target(const struct frontend *frontend,
			      enum subject subject, const char *typed,
			      struct text *out)
{
	struct warnings warnings = { 0 };
	struct target *target =
		frontend ? target_new(&warnings, IGNORE_ERROR) : NULL;
	struct hierarchy hierarchy = { 0 };
	struct snapshot snapshot = { 0 };
	struct snapshot_cache cache;
	struct map seen = { 0 };
	bool is_attached = target && frontend->attach(target, IGNORE_ERROR);

	snapshot_cache_init(&cache, target, NULL);
	if (is_attached && subject == OF_CLASSES)
		hierarchy_init(&hierarchy, target);
	else if (is_attached &&
		 snapshot_init(&snapshot, &cache, 0, IGNORE_ERROR))
		offer_from_coroutines(&snapshot, subject, &seen, typed, out);
	array_each (vtable, &hierarchy.vtables)
		offer_once(&seen, (*vtable)->class->name, typed, out);
	pool_fini(&seen);
	hierarchy_fini(&hierarchy);
	snapshot_fini(&snapshot);
	snapshot_cache_fini(&cache);
	target_free(target);
	warnings_fini(&warnings);
}

/* TYPED may be a list, of which the last state is completed. */
static void offer_states(const char *typed, struct text *out)
{
	const char *comma = strrchr(typed, ',');

	for (enum coro_state state = 0; state < CORO_STATE_UNKNOWN; state++) {
		AUTO_TEXT struct text word = { 0 };

		text_printf(&word, "%.*s%s",
			    comma ? (int)(comma + 1 - typed) : 0, typed,
			    coro_state_name(state));
		offer(text_string(&word), typed, out);
	}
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

static void offer_values(const struct frontend *frontend,
			 const struct option *option, const char *typed,
			 struct text *out)
{
	if (string_is_any(option->value, "FILE", "DIR"))
		offer_files(typed, out);
	if (string_is(option->name, "state"))
		offer_states(typed, out);
	if (string_is_any(option->name, "stream", "cid"))
		offer_from_target(frontend,
				  string_is(option->name, "cid") ? OF_CIDS
								 : OF_STREAMS,
				  typed, out);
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
		offer_values(frontend, option, typed, out);
	} else if (frontend && command->takes_coroutine &&
		   string_starts(typed, "0x")) {
		offer_from_target(frontend, OF_COROUTINES, typed, out);
	} else if (string_is(command->operands, "[CLASS]") && *typed &&
		   *typed != '-') {
		offer_from_target(frontend, OF_CLASSES, typed, out);
	} else {
		for (const char *const *at = command->keywords; at && *at; at++)
			offer(*at, typed, out);
		offer_options(command->options, typed, out);
		offer_options(common_options, typed, out);
	}
	return strlen(typed);
}
