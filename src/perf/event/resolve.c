#include "perf/event/resolve.h"

#include "perf/event/cache.h"
#include "perf/event/device.h"
#include "perf/event/generic.h"
#include "perf/event/libpfm.h"
#include "perf/event/tracefs.h"

#include <linux/perf_event.h>

static bool find_raw(const char *name, uint64_t *config)
{
	if (*name != 'r')
		return false;
	name += string_starts(name, "r0x") ? 3 : 1;

	size_t length = strspn(name, "0123456789abcdefABCDEF");

	*config = strtoull(name, NULL, 16);
	return length && length <= 16 && !name[length];
}

/* The names that mean the same on every machine. */
static bool find_fixed(const char *name, struct event_part *part)
{
	const struct generic_event *generic = generic_event_find(name);

	*part = (struct event_part){ .cpu = -1 };
	if (generic) {
		part->type = generic->type;
		part->config[0] = generic->config;
	} else if (cache_find(name, &part->config[0])) {
		part->type = PERF_TYPE_HW_CACHE;
	} else if (find_raw(name, &part->config[0])) {
		part->type = PERF_TYPE_RAW;
	} else {
		return false;
	}
	return true;
}

static bool take_name(struct event *event, const char *name, struct error *err)
{
	size_t length = name ? strlen(name) : 0;
	bool quoted = length >= 2 && *name == '\'' && name[length - 1] == '\'';

	if (length == (quoted ? 2 : 0))
		return error_usage(err, "name needs a value, as in name=reads");
	event->name = quoted ? strndup(name + 1, length - 2) : strdup(name);
	return event->name || error_no_memory(err);
}

/* Report the errors that do not depend on the device, which may be absent. */
static bool check_terms(struct event *event, const struct terms *terms,
			struct error *err)
{
	const struct term *name = terms_find(terms, "name");
	uint64_t number;

	if (terms_find(terms, "period") || terms_find(terms, "freq"))
		return error_usage(
			err,
			"a term cannot set the rate of samples; use -c or -F");
	array_each (term, terms)
		if (!string_is(term->key, "name") &&
		    !term_number(term, &number, err))
			return false;
	return !name || take_name(event, name->value, err);
}

static bool resolve_device(struct event *event, char *text, struct error *err)
{
	const char *device = strsep(&text, "/");
	const char *inside = strsep(&text, "/");
	struct terms terms;

	if (!*device || !text)
		return error_usage(
			err,
			"write a device's event as DEVICE/EVENT/, with both slashes");
	if (*text)
		return error_usage(
			err,
			"only the modifiers u and k may follow the last slash");
	return terms_parse(&terms, inside, err) &&
	       check_terms(event, &terms, err) &&
	       device_resolve(event, device, &terms, err);
}

static bool fail_unknown(const char *name, struct error *err)
{
	CLEANUP(warnings_fini) struct warnings ignored = { 0 };
	CLEANUP(catalog_fini) struct catalog catalog;

	if (!catalog_init(&catalog, EVENT_NATIVE, &ignored, err))
		return false;

	const char *nearest = catalog_nearest(&catalog, name);

	if (nearest)
		return error_usage(
			err,
			"no such event; did you mean %s? pmu_list shows them all",
			nearest);
	return error_usage(err, "no such event; pmu_list shows them all%s%s",
			   libpfm_remedy ? "; " : "", libpfm_remedy ?: "");
}

/* TEXT has a colon, and libpfm4 does not know it. It may be modified. */
static bool resolve_tracepoint(struct event *event, char *text,
			       struct error *err)
{
	char *colon = strchr(text, ':');
	struct event_part part;

	if (colon == text || !colon[1] || colon[1] == ':' || *text == '.')
		return fail_unknown(text, err);
	*colon = '\0';
	if (find_fixed(text, &part) || strchr(colon + 1, ':'))
		return error_usage(err, "the only modifiers are :u and :k");
	*colon = ':';
	return tracefs_resolve(event, text, err);
}

static bool resolve_plain(struct event *event, char *name, struct error *err)
{
	struct event_part part;

	if (find_fixed(name, &part))
		return event_add_part(event, part, err);
	/* libpfm4 would silently ignore everything after a comma. */
	if (strpbrk(name, ", \t"))
		return error_usage(
			err, "no such event; events are separated by commas");
	if (!device_resolve_core(event, name, err) ||
	    (!event->parts.count && !libpfm_resolve(event, name, err)))
		return false;
	if (event->parts.count)
		return true;
	return strchr(name, ':') ? resolve_tracepoint(event, name, err)
				 : fail_unknown(name, err);
}

bool resolve_event(struct event *event, const char *text, struct error *err)
{
	AUTO_FREE char *copy = strdup(text);

	*event = (struct event){ .scale = 1 };
	if (!copy)
		return error_no_memory(err);
	if (!(strchr(copy, '/') ? resolve_device(event, copy, err)
				: resolve_plain(event, copy, err)))
		return false;
	array_each (part, &event->parts)
		if (part->type == PERF_TYPE_SOFTWARE &&
		    (part->config[0] == PERF_COUNT_SW_CPU_CLOCK ||
		     part->config[0] == PERF_COUNT_SW_TASK_CLOCK))
			strcpy(event->unit, "ns");
	return true;
}
