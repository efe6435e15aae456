#include "target/proc_maps.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "target/mappings.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

enum {
	ENTRIES_AT_ONCE = 1024
};

/* A sanitizer's shadow takes terabytes, and its page map alone gigabytes. */
static const uint64_t SHADOW_SIZE_MIN = UINT64_C(1) << 38;

static const uint64_t PRESENT_OR_SWAPPED = UINT64_C(3) << 62;

struct maps {
	FILE *file;
	char *line;
	size_t capacity;

	/* The current line. */
	uint64_t start, end, offset;
	bool writable;
	const char *path; /* empty unless it is a file */
};

static void maps_fini(struct maps *maps)
{
	if (maps->file)
		fclose(maps->file);
	free(maps->line);
}

static bool maps_init(struct maps *maps, int tid, struct error *err)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/maps", tid);
	*maps = (struct maps){ .file = fopen(path, "re") };
	return maps->file || error_set(err, "cannot open %s: %m", path);
}

/* `START-END rw-p OFFSET DEVICE INODE PATH` */
static bool maps_next(struct maps *maps)
{
	ssize_t size = getline(&maps->line, &maps->capacity, maps->file);
	char *at;

	if (size < 16)
		return false;
	maps->line[size - 1] = '\0';
	maps->start = strtoull(maps->line, &at, 16);
	maps->end = strtoull(at + 1, &at, 16);
	maps->writable = string_starts(at, " rw");
	maps->offset = strtoull(at + strlen(" rw-p"), &at, 16);
	maps->path = at + strcspn(at, "/");
	return true;
}

/*
 * These names reach a file that is deleted, replaced or in another namespace.
 */
static void name_source(const struct target *target, const struct maps *maps,
			int tid, struct text *out)
{
	if (target->program_headers >= maps->start &&
	    target->program_headers < maps->end) {
		text_printf(out, "/proc/%d/exe", tid);
		return;
	}
	text_printf(out, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid,
		    maps->start, maps->end);
	if (access(text_string(out), R_OK) == 0)
		return;
	text_clear(out); /* that one needs privilege */
	text_printf(out, "/proc/%d/root%s", tid, maps->path);
}

bool proc_maps_read_files(struct target *target, int tid, struct error *err)
{
	CLEANUP(maps_fini) struct maps maps;

	if (!maps_init(&maps, tid, err))
		return false;
	while (maps_next(&maps)) {
		AUTO_TEXT struct text source = { 0 };

		if (!*maps.path)
			continue;
		if (!maps.offset)
			name_source(target, &maps, tid, &source);
		if (!mappings_add(target, maps.start, maps.end, maps.offset,
				  maps.path, text_string(&source)))
			return error_no_memory(err);
	}
	return true;
}

/* Reading a page that was never touched would make the kernel map it. */
static bool visit_touched(int pagemap, const struct maps *maps,
			  range_visit *visit, void *context, struct error *err)
{
	uint64_t page = sysconf(_SC_PAGESIZE);
	uint64_t entries[ENTRIES_AT_ONCE];
	uint64_t run = maps->start;

	for (uint64_t at = maps->start; at < maps->end;) {
		uint64_t left = (maps->end - at) / page;
		size_t wanted = left < ENTRIES_AT_ONCE ? left : ENTRIES_AT_ONCE;
		size_t got = file_read_at(pagemap, at / page * sizeof(*entries),
					  entries, wanted * sizeof(*entries)) /
			     sizeof(*entries);

		if (!interrupt_check(err))
			return false;
		if (!got)
			break;
		for (size_t i = 0; i < got; i++, at += page) {
			if (entries[i] & PRESENT_OR_SWAPPED)
				continue;
			if (run < at && !visit(context, run, at, err))
				return false;
			run = at + page;
		}
	}
	return run >= maps->end || visit(context, run, maps->end, err);
}

bool proc_maps_each_written(int tid, range_visit *visit, void *context,
			    struct error *err)
{
	CLEANUP(maps_fini) struct maps maps;
	char path[32];

	if (!maps_init(&maps, tid, err))
		return false;
	snprintf(path, sizeof(path), "/proc/%d/pagemap", tid);

	AUTO_CLOSE int pagemap = open(path, O_RDONLY | O_CLOEXEC);

	/* Reading a device's memory could act on the device. */
	while (maps_next(&maps))
		if (maps.writable && maps.end - maps.start < SHADOW_SIZE_MIN &&
		    (!string_starts(maps.path, "/dev/") ||
		     string_starts(maps.path, "/dev/zero")) &&
		    !visit_touched(pagemap, &maps, visit, context, err))
			return false;
	return true;
}
