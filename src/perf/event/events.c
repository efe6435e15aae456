/* Lists of events: commas, groups, modifiers and globs. */
#include "perf/event/event.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "perf/event/resolve.h"
#include "perf/event/terms.h"
#include "perf/event/tracefs.h"

enum {
	USER = 1,
	KERNEL = 2,
};

/* What an event inherits from its group or from the caller. */
struct inherited {
	unsigned group, modes;
	const char *name; /* replaces the event's own name; may be NULL */
};

/* The modes that LETTERS ask for, or 0 if they are not all modifiers. */
static unsigned modes_of(const char *letters)
{
	if (letters[strspn(letters, "uk")])
		return 0;
	return (strchr(letters, 'u') ? USER : 0) |
	       (strchr(letters, 'k') ? KERNEL : 0);
}

/* Set MODES from TEXT's modifiers, and return its length without them. */
static size_t split_modes(const char *text, unsigned *modes)
{
	const char *colon = strrchr(text, ':');
	const char *slash = strrchr(text, '/');

	if (colon && (*modes = modes_of(colon + 1)))
		return colon - text;
	if (slash != strchr(text, '/') && (*modes = modes_of(slash + 1)))
		return slash + 1 - text;
	*modes = 0;
	return strlen(text);
}

static bool counts_the_same(const struct event *a, const struct event *b)
{
	bool same = a->parts.count == b->parts.count &&
		    a->user_only == b->user_only &&
		    a->kernel_only == b->kernel_only;

	for (size_t i = 0; same && i < a->parts.count; i++) {
		const struct event_part *x = &a->parts.items[i];
		const struct event_part *y = &b->parts.items[i];

		same = x->type == y->type &&
		       memcmp(x->config, y->config, sizeof(x->config)) == 0;
	}
	return same;
}

/* Do nothing if the list already has the same event. */
static bool move_into_list(struct events *events, struct event *event,
			   struct error *err)
{
	size_t parts = event->parts.count;

	if (strlen(event->name) > EVENT_NAME_MAX)
		return error_usage(err,
				   "its name is longer than %d bytes; give it "
				   "a short one with the term name=",
				   EVENT_NAME_MAX);
	array_each (other, &events->list) {
		if (string_is(other->name, event->name))
			return counts_the_same(other, event) ||
			       error_usage(
				       err,
				       "another event is called %s; give each its own name",
				       event->name);
		parts += other->parts.count;
	}
	if (events->list.count == EVENTS_MAX)
		return error_usage(
			err,
			"there are more than %d events; ask for fewer at a time",
			EVENTS_MAX);
	if (parts > EVENT_PARTS_MAX)
		return error_usage(err,
				   "the events need more than %d counters; ask "
				   "for fewer events or devices",
				   EVENT_PARTS_MAX);
	if (!array_add(&events->list, *event))
		return error_no_memory(err);
	*event = (struct event){ 0 };
	return true;
}

/* Add the event BASE, whose modifiers are written as SUFFIX. */
static bool add_one(struct events *events, const char *base, const char *suffix,
		    struct inherited inherited, struct error *err)
{
	CLEANUP(event_fini) struct event event = { 0 };
	AUTO_TEXT struct text name = { 0 };

	if (!resolve_event(&event, base, err))
		return false;
	text_printf(&name, "%s%s", base, suffix);
	if (inherited.name || !event.name) {
		free(event.name);
		event.name = strdup(inherited.name ?: text_string(&name));
	}
	if (name.failed || !event.name)
		return error_no_memory(err);
	event.group = inherited.group;
	if (inherited.modes) {
		event.user_only = inherited.modes == USER;
		event.kernel_only = inherited.modes == KERNEL;
	}
	return move_into_list(events, &event, err);
}

/* If BASE is a glob of tracepoints, add its matches to NAMES. */
static bool expand_glob(const char *base, struct names *names,
			struct error *err)
{
	const char *colon = strchr(base, ':');
	bool denied;

	if (!colon || strchr(base, '/') || !sysfs_is_glob(base))
		return true;

	AUTO_CLOSE int root = tracefs_open(&denied, IGNORE_ERROR);
	AUTO_FREE char *subsystem = strndup(base, colon - base);

	if (!subsystem)
		return error_no_memory(err);
	return tracefs_match(root, subsystem, colon + 1, names, err);
}

static bool add_matches(struct events *events, const char *text,
			struct inherited inherited, struct error *err)
{
	static const char *const suffixes[] = { "", ":u", ":k", ":uk" };
	AUTO_NAMES struct names names = { 0 };
	unsigned own;
	size_t length = split_modes(text, &own);
	AUTO_FREE char *base = strndup(text, length);
	const char *suffix = text + length;

	if (!base)
		return error_no_memory(err);
	/* Put the group's modifiers in the name, to tell {cs}:u from cs. */
	inherited.modes |= own;
	if (inherited.modes != own)
		suffix =
			suffixes[inherited.modes] + (strchr(base, '/') != NULL);
	if (!expand_glob(base, &names, err))
		return false;
	if (!names.list.count)
		return add_one(events, base, suffix, inherited, err);
	if (inherited.name)
		return error_usage(
			err,
			"a glob is not one event; name each event separately");
	array_each (name, &names.list)
		if (!add_one(events, *name, suffix, inherited, err))
			return false;
	return true;
}

static bool add_item(struct events *events, const char *text,
		     struct inherited inherited, struct error *err)
{
	if (!*text)
		return error_usage(err, "an event's name is missing; write a "
					"list such as task-clock,page-faults");
	if (strpbrk(text, "{}"))
		return error_usage(err,
				   "a brace is out of place in \"%.200s\"; "
				   "write groups as {a,b},{c,d}",
				   text);
	return add_matches(events, text, inherited, err) ||
	       error_wrap(err, "event \"%.200s\"", text);
}

/* Cut the next item off *REST, at a comma outside slashes and braces. */
static char *take_item(char **rest)
{
	char *item = *rest;
	char *at = item;
	bool in_terms = false;
	bool in_group = false;

	for (; *at && (*at != ',' || in_terms || in_group); at++) {
		if (*at == '{' || *at == '}')
			in_group = *at == '{';
		else if (*at == '/' && (at == item || at[-1] != '}'))
			in_terms = !in_terms;
	}
	*rest = *at ? at + 1 : NULL;
	*at = '\0';
	return terms_trim(item);
}

/* MEMBERS is what follows the opening brace. */
static bool add_group(struct events *events, char *members, struct error *err)
{
	struct inherited inherited = { .group = 1 };
	char *after = strrchr(members, '}');

	if (!after)
		return error_usage(err, "a group's { is never closed");
	*after++ = '\0';
	inherited.modes = modes_of(after + (*after == ':' || *after == '/'));
	if (*after && !inherited.modes)
		return error_usage(
			err, "only :u or :k may follow a group, not \"%.200s\"",
			after);
	array_each (event, &events->list)
		inherited.group = MAX(inherited.group, event->group + 1);
	while (members)
		if (!add_item(events, take_item(&members), inherited, err))
			return false;
	return true;
}

bool events_parse(struct events *events, const char *text, struct error *err)
{
	AUTO_FREE char *copy = strdup(text);

	if (!copy)
		return error_no_memory(err);
	for (char *rest = copy; rest;) {
		char *item = take_item(&rest);

		if (!interrupt_check(err) ||
		    !(*item == '{' ? add_group(events, item + 1, err)
				   : add_item(events, item,
					      (struct inherited){ 0 }, err)))
			return false;
	}
	return true;
}

bool events_add(struct events *events, const char *text, struct error *err)
{
	return add_item(events, text, (struct inherited){ .name = text }, err);
}

void events_fini(struct events *events)
{
	array_each (event, &events->list)
		event_fini(event);
	array_fini(&events->list);
}
