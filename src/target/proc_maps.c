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

static const uint64_t PRESENT_OR_SWAPPED = UINT64_C(3) << 62;

struct maps {
	FILE *file;
	char *line;
	size_t capacity;
	struct region region; /* the current line */
};

static void maps_fini(struct maps *maps)
{
	if (maps->file)
		fclose(maps->file);
	free(maps->line);
}

static bool maps_init(struct maps *maps, int tid, const char *name,
		      struct error *err)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/%s", tid, name);
	*maps = (struct maps){ .file = fopen(path, "re") };
	return maps->file || error_set(err, "cannot open %s: %m", path);
}

/* `START-END rw-p OFFSET DEVICE INODE PATH` */
static bool maps_next(struct maps *maps)
{
	ssize_t size = getline(&maps->line, &maps->capacity, maps->file);
	struct region *region = &maps->region;
	char *at;

	if (size < 16)
		return false;
	maps->line[size - 1] = '\0';
	*region = (struct region){ .start = strtoull(maps->line, &at, 16) };
	region->end = strtoull(at + 1, &at, 16);
	region->readable = at[1] == 'r';
	region->writable = at[2] == 'w';
	region->executable = at[3] == 'x';
	region->shared = at[4] == 's';
	region->offset = strtoull(at + strlen(" rw-p"), &at, 16);
	at += strcspn(at, "/[");
	region->path = *at == '/' ? at : "";
	region->device = string_starts(at, "/dev/") &&
			 !string_starts(at, "/dev/zero") &&
			 !string_starts(at, "/dev/shm/");
	return true;
}

/*
 * These names reach a file that is deleted, replaced or in another namespace.
 */
static void name_source(const struct target *target,
			const struct region *region, int tid, struct text *out)
{
	if (target->program_headers >= region->start &&
	    target->program_headers < region->end) {
		text_printf(out, "/proc/%d/exe", tid);
		return;
	}
	text_printf(out, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid,
		    region->start, region->end);
	if (access(text_string(out), R_OK) == 0)
		return;
	text_clear(out); /* that one needs privilege */
	text_printf(out, "/proc/%d/root%s", tid, region->path);
}

bool proc_maps_read_files(struct target *target, int tid, struct error *err)
{
	CLEANUP(maps_fini) struct maps maps;

	if (!maps_init(&maps, tid, "maps", err))
		return false;
	while (maps_next(&maps)) {
		const struct region *region = &maps.region;
		AUTO_TEXT struct text source = { 0 };

		target->region_count++;
		if (!*region->path || region->device)
			continue;
		if (!region->offset)
			name_source(target, region, tid, &source);
		if (source.failed ||
		    !mappings_add(target, region->start, region->end,
				  region->offset, region->path,
				  text_string(&source)))
			return error_no_memory(err);
	}
	return true;
}

bool proc_maps_each_touched(int pagemap, const struct region *region,
			    range_visit *visit, void *context,
			    struct error *err)
{
	uint64_t page = sysconf(_SC_PAGESIZE);
	uint64_t entries[ENTRIES_AT_ONCE];
	uint64_t run = region->start;

	for (uint64_t at = region->start; at < region->end;) {
		uint64_t left = (region->end - at) / page;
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
	return run >= region->end || visit(context, run, region->end, err);
}

bool proc_maps_each_written(int tid, range_visit *visit, void *context,
			    struct error *err)
{
	CLEANUP(maps_fini) struct maps maps;
	char path[32];

	if (!maps_init(&maps, tid, "maps", err))
		return false;
	snprintf(path, sizeof(path), "/proc/%d/pagemap", tid);

	AUTO_CLOSE int pagemap = open(path, O_RDONLY | O_CLOEXEC);
	const struct region *region = &maps.region;

	while (maps_next(&maps))
		if (region->readable && region->writable && !region->device &&
		    !region_is_vast(region) &&
		    !proc_maps_each_touched(pagemap, region, visit, context,
					    err))
			return false;
	return true;
}

/* Under each line of smaps come `Name: 12 kB` lines, and last the flags. */
static void read_details(struct maps *maps)
{
	struct region *region = &maps->region;
	char line[256];

	while (fgets(line, sizeof(line), maps->file)) {
		if (string_starts(line, "Anonymous:") ||
		    string_starts(line, "Swap:") ||
		    string_starts(line, "Private_Hugetlb:"))
			region->written |= strpbrk(line, "123456789") != NULL;
		if (!string_starts(line, "VmFlags:"))
			continue;
		region->device |= strstr(line, " io") || strstr(line, " pf");
		region->no_dump = strstr(line, " dd") != NULL;
		return;
	}
}

bool proc_maps_each_region(int tid, region_visit *visit, void *context,
			   struct error *err)
{
	CLEANUP(maps_fini) struct maps maps;

	if (!maps_init(&maps, tid, "smaps", err))
		return false;
	while (maps_next(&maps)) {
		read_details(&maps);
		if (!interrupt_check(err) || !visit(context, &maps.region, err))
			return false;
	}
	return true;
}
