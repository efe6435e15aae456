#include "perf/event/catalog.h"

#include "base/spelling.h"
#include "perf/event/cache.h"
#include "perf/event/device.h"
#include "perf/event/generic.h"
#include "perf/event/libpfm.h"
#include "perf/event/tracefs.h"

#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>

const char *event_kind_name(enum event_kind kind)
{
	static const char *const names[] = {
		[EVENT_SOFTWARE] = "software",
		[EVENT_HARDWARE] = "hardware",
		[EVENT_CACHE] = "cache",
		[EVENT_DEVICE] = "device",
		[EVENT_NATIVE] = "native",
		[EVENT_TRACEPOINT] = "tracepoint",
	};

	return names[kind];
}

bool catalog_add(struct catalog *catalog, enum event_kind kind,
		 const char *description, struct error *err, const char *format,
		 ...)
{
	struct catalog_entry entry = { .kind = kind };
	va_list args;

	va_start(args, format);
	int length = vasprintf(&entry.name, format, args);
	va_end(args);
	if (length < 0)
		return error_no_memory(err);
	if ((!description || (entry.description = strdup(description))) &&
	    array_add(&catalog->list, entry))
		return true;
	free(entry.name);
	free(entry.description);
	return error_no_memory(err);
}

static bool list_generic(struct catalog *catalog, struct error *err)
{
	for (const struct generic_event *at = generic_events; at->name; at++) {
		char also[64];

		snprintf(also, sizeof(also), "also called %s", at->alias ?: "");
		if (!catalog_add(catalog,
				 at->type == PERF_TYPE_SOFTWARE
					 ? EVENT_SOFTWARE
					 : EVENT_HARDWARE,
				 at->alias ? also : NULL, err, "%s", at->name))
			return false;
	}
	return true;
}

bool catalog_init(struct catalog *catalog, enum event_kind last,
		  struct warnings *warnings, struct error *err)
{
	*catalog = (struct catalog){ .warnings = warnings };
	return list_generic(catalog, err) &&
	       (last < EVENT_CACHE || cache_list(catalog, err)) &&
	       (last < EVENT_DEVICE || device_list(catalog, err)) &&
	       (last < EVENT_NATIVE || libpfm_list(catalog, err)) &&
	       (last < EVENT_TRACEPOINT || tracefs_list(catalog, err));
}

void catalog_fini(struct catalog *catalog)
{
	array_each (entry, &catalog->list) {
		free(entry->name);
		free(entry->description);
	}
	array_fini(&catalog->list);
}

const char *catalog_nearest(const struct catalog *catalog, const char *name)
{
	size_t least = strlen(name) / 3 + 2;
	const char *nearest = NULL;

	array_each (entry, &catalog->list) {
		/* Users often leave out the device or the CPU's model. */
		const char *rest = entry->name + strcspn(entry->name, ":/");
		size_t edits = spelling_distance(
			*rest ? rest + strspn(rest, ":/") : entry->name, name);

		if (edits < least) {
			least = edits;
			nearest = entry->name;
		}
	}
	return nearest;
}
