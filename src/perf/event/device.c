#include "perf/event/device.h"

#include "base/real_number.h"
#include "perf/event/cpus.h"

#include <fnmatch.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

/* The part of an event that is being built for one device. */
struct device {
	int root;
	const char *name;
	struct event_part part;
	char alias[NAME_MAX + 1]; /* the file in events/, if any */
	const char *unknown_term; /* one that the device lacks, or NULL */
};

static size_t digits(const char *text)
{
	return strspn(text, "0123456789");
}

/*
 * Whether NAME is DEVICE with some of its indexes left out, as hisi_sccl_ddrc
 * is for hisi_sccl1_ddrc0.
 */
static bool is_short_for(const char *name, const char *device)
{
	while (*device) {
		size_t length = digits(device) ?: 1;
		bool before_index = *device == '_' && digits(device + 1);

		if (digits(device) && !digits(name)) {
			device += length;
		} else if (before_index &&
			   !(*name == '_' && digits(name + 1))) {
			device++;
		} else if (digits(name) == digits(device) &&
			   strncmp(name, device, length) == 0) {
			name += length;
			device += length;
		} else {
			return false;
		}
	}
	return !*name;
}

static bool name_matches(const char *name, const char *device)
{
	static const char optional[] = "uncore_";
	size_t length = strlen(optional);
	size_t skip = strncmp(device, optional, length) == 0 ? length : 0;

	return fnmatch(name, device, 0) == 0 || is_short_for(name, device) ||
	       fnmatch(name, device + skip, 0) == 0 ||
	       is_short_for(name, device + skip);
}

/* A file in events/ with one of these suffixes describes another event. */
static bool is_event_file(const char *name)
{
	const char *suffix = strrchr(name, '.');

	return !string_is(suffix, ".scale") && !string_is(suffix, ".unit") &&
	       !string_is(suffix, ".per-pkg") &&
	       !string_is(suffix, ".snapshot");
}

/* Find the term that names a file in the device's events/ directory. */
static bool find_alias(struct device *device, const struct terms *terms,
		       const struct term **found, struct error *err)
{
	AUTO_NAMES struct names files = { 0 };

	if (!sysfs_list(device->root, &files, err, "%s/events", device->name))
		return false;
	array_each (term, terms) {
		array_each (file, &files.list) {
			if (term->value || !is_event_file(*file) ||
			    strcasecmp(*file, term->key) != 0)
				continue;
			if (*found)
				return error_usage(
					err,
					"%s and %s are both events; give each its own %s/.../",
					device->alias, *file, device->name);
			*found = term;
			snprintf(device->alias, sizeof(device->alias), "%s",
				 *file);
			break;
		}
	}
	return true;
}

static bool is_whole_config(const char *key)
{
	if (!string_starts(key, "config"))
		return false;

	const char *digit = key + strlen("config");

	return !*digit ||
	       (*digit >= '1' && *digit < '0' + EVENT_CONFIGS && !digit[1]);
}

static bool apply_term(struct device *device, const struct term *term,
		       struct error *err)
{
	char format[SYSFS_VALUE_MAX];

	if (is_whole_config(term->key)) {
		snprintf(format, sizeof(format), "%s:0-63", term->key);
	} else if (!sysfs_read(device->root, format, sizeof(format),
			       "%s/format/%s", device->name, term->key)) {
		device->unknown_term = term->key;
		return true;
	}
	return term_place(term, format, device->part.config, err);
}

/*
 * Apply the terms in the alias's file. Where that has `TERM=?`, the user's
 * GIVEN terms must have the value.
 */
static bool apply_alias(struct device *device, const struct terms *given,
			struct error *err)
{
	char text[SYSFS_VALUE_MAX];
	struct terms terms;

	if (!sysfs_read(device->root, text, sizeof(text), "%s/events/%s",
			device->name, device->alias))
		return error_set(err, "cannot read it: %m");
	if (!terms_parse(&terms, text, err))
		return false;
	array_each (term, &terms) {
		if (terms_find(given, term->key))
			continue;
		if (string_is(term->value, "?"))
			return error_usage(err, "it needs a value: add ,%s=N",
					   term->key);
		if (!apply_term(device, term, err))
			return false;
		if (device->unknown_term)
			return error_set(err, "its term %s has no format",
					 term->key);
	}
	return true;
}

static bool read_unit(const struct device *device, struct event *event,
		      struct error *err)
{
	char text[SYSFS_VALUE_MAX];
	const char *at = text;

	if (sysfs_read(device->root, text, sizeof(text), "%s/events/%s.unit",
		       device->name, device->alias))
		snprintf(event->unit, sizeof(event->unit), "%.*s",
			 EVENT_UNIT_MAX, text);
	return !sysfs_read(device->root, text, sizeof(text),
			   "%s/events/%s.scale", device->name, device->alias) ||
	       (real_parse(&at, &event->scale) && !*at &&
		!signbit(event->scale)) ||
	       error_set(err, "its scale, \"%s\", is not a number of 0 or more",
			 text);
}

static bool add_parts(struct device *device, struct event *event,
		      struct error *err)
{
	char text[SYSFS_VALUE_MAX];
	struct cpus cpus;
	uint64_t type;

	if (!sysfs_read(device->root, text, sizeof(text), "%s/type",
			device->name) ||
	    !sysfs_number(text, &type) || type > UINT32_MAX)
		return error_set(err, "sysfs gives no type for %s",
				 device->name);
	device->part.type = type;
	if (!sysfs_read(device->root, text, sizeof(text), "%s/cpumask",
			device->name))
		return event_add_part(event, device->part, err);
	if (!*text) /* its CPUs are offline */
		return true;
	if (!cpus_parse(&cpus, text))
		return error_set(
			err,
			"the cpumask of %s, \"%s\", is not a list of CPUs below %d",
			device->name, text, CPUS_MAX);
	for (int cpu = 0; cpu < CPUS_MAX; cpu++) {
		device->part.cpu = cpu;
		if (cpus_has(&cpus, cpu) &&
		    !event_add_part(event, device->part, err))
			return false;
	}
	return true;
}

/* Add DEVICE's parts to EVENT, unless the device lacks one of TERMS. */
static bool add_device(struct device *device, struct event *event,
		       const struct terms *terms, struct error *err)
{
	const struct term *alias = NULL;

	device->part.cpu = -1;
	if (!find_alias(device, terms, &alias, err))
		return false;
	if (alias && (!apply_alias(device, terms, err) ||
		      !read_unit(device, event, err)))
		return error_wrap(err, "%s/events/%s", device->name,
				  device->alias);
	for (const struct term *term = terms->items;
	     term < terms->items + terms->count && !device->unknown_term;
	     term++)
		if (term != alias && !string_is(term->key, "name") &&
		    !apply_term(device, term, err))
			return false;
	return device->unknown_term || add_parts(device, event, err);
}

bool device_resolve(struct event *event, const char *name,
		    const struct terms *terms, struct error *err)
{
	AUTO_CLOSE int root = sysfs_open(SYSFS_DEVICES);
	AUTO_NAMES struct names all = { 0 };
	struct device device = { 0 };
	bool is_exact = false;

	if (!sysfs_list(root, &all, err, "."))
		return false;
	array_each (each, &all.list)
		is_exact |= strcmp(*each, name) == 0;
	array_each (each, &all.list) {
		if (is_exact ? strcmp(*each, name) != 0
			     : !name_matches(name, *each))
			continue;
		device = (struct device){ .root = root, .name = *each };
		if (!add_device(&device, event, terms, err))
			return false;
	}
	if (event->parts.count)
		return true;
	if (device.unknown_term)
		return event_set_absent(event, err,
					"%s has no event or term \"%s\" on "
					"this machine; see pmu_list %s",
					name, device.unknown_term, device.name);
	return event_set_absent(event, err,
				"this machine has no device %s%s; see pmu_list",
				name, device.name ? " online" : "");
}

static bool is_core(int root, const char *device)
{
	char cpus[SYSFS_VALUE_MAX];

	return string_is(device, "cpu") ||
	       sysfs_read(root, cpus, sizeof(cpus), "%s/cpus", device);
}

bool device_resolve_core(struct event *event, const char *name,
			 struct error *err)
{
	AUTO_CLOSE int root = sysfs_open(SYSFS_DEVICES);
	AUTO_NAMES struct names all = { 0 };
	const struct terms terms = { .items[0].key = name, .count = 1 };

	if (!sysfs_list(root, &all, err, "."))
		return false;
	array_each (each, &all.list) {
		struct device device = { .root = root, .name = *each };
		const struct term *alias = NULL;

		/* A bare term, such as `edge`, is not an event. */
		if (is_core(root, *each) &&
		    (!find_alias(&device, &terms, &alias, err) ||
		     (alias && !add_device(&device, event, &terms, err))))
			return false;
	}
	return true;
}

bool device_list(struct catalog *catalog, struct error *err)
{
	AUTO_CLOSE int root = sysfs_open(SYSFS_DEVICES);
	AUTO_NAMES struct names all = { 0 };

	if (!sysfs_list(root, &all, err, "."))
		return false;
	array_each (device, &all.list) {
		AUTO_NAMES struct names files = { 0 };
		char terms[SYSFS_VALUE_MAX];

		if (!sysfs_list(root, &files, err, "%s/events", *device))
			return false;
		array_each (file, &files.list)
			if (is_event_file(*file) &&
			    sysfs_read(root, terms, sizeof(terms),
				       "%s/events/%s", *device, *file) &&
			    !catalog_add(catalog, EVENT_DEVICE, terms, err,
					 "%s/%s/", *device, *file))
				return false;
	}
	return true;
}
