#include "inferior/live/proc_maps.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "inferior/mapped_files.h"

#include <stdio.h>

enum { ENTRIES_AT_ONCE = 1024 };

static const uint64_t PRESENT_OR_SWAPPED = UINT64_C(3) << 62;

bool region_is_nameless(const struct region *region)
{
	return !*region->path || strstr(region->path, " (deleted)");
}

bool region_is_anonymous(const struct region *region)
{
	return !*region->path || string_starts_any(region->path, "/dev/zero",
						   "/anon_hugepage", "/SYSV");
}

static bool is_in_memory(const char *path)
{
	return string_starts_any(path, "/dev/shm/", "/dev/hugepages");
}

bool region_is_shared_memory(const struct region *region)
{
	return region->shared &&
	       (region_is_nameless(region) || is_in_memory(region->path));
}

/* The kernel's ring buffers count too, such as `anon_inode:[perf_event]`. */
static bool is_device(const char *name, bool shared)
{
	if (string_starts(name, "/dev/"))
		return !string_starts(name, "/dev/zero") && !is_in_memory(name);
	if (*name == '/')
		return string_starts_any(name, "/[aio]", "/dmabuf:");
	return shared && *name && !string_starts(name, "[anon_shmem:");
}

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
	at += strspn(at, " ");
	region->inode = strtoull(at + strcspn(at, " "), &at, 10);
	at += strspn(at, " ");
	region->path = *at == '/' ? at : "";
	region->device = is_device(at, region->shared);
	return true;
}

/* These paths reach even a deleted file, or one in another namespace. */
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
	text_clear(out); /* map_files needs privilege */
	text_printf(out, "/proc/%d/root%s", tid, region->path);
}

void proc_maps_add_file(struct target *target, int tid,
			const struct region *region)
{
	AUTO_TEXT struct text source = { 0 };

	if (!*region->path || region->device)
		return;
	if (!region->offset)
		name_source(target, region, tid, &source);
	if (!source.failed)
		mappings_add(target, region->start, region->end, region->offset,
			     region->path, text_string(&source));
}

/* Read the entries for ADDRESS to END, as many as fit. Return their count. */
static size_t read_entries(int pagemap, uint64_t address, uint64_t end,
			   uint64_t entries[ENTRIES_AT_ONCE])
{
	uint64_t page = sysconf(_SC_PAGESIZE);
	uint64_t first = address / page;
	size_t count = MIN((end - 1) / page - first + 1, ENTRIES_AT_ONCE);

	return file_read_at(pagemap, first * sizeof(*entries), entries,
			    count * sizeof(*entries)) /
	       sizeof(*entries);
}

bool proc_maps_is_touched(int pagemap, uint64_t address, size_t *size)
{
	uint64_t page = sysconf(_SC_PAGESIZE);
	uint64_t entries[ENTRIES_AT_ONCE];
	size_t got = read_entries(pagemap, address, address + *size, entries);
	size_t alike = 1;

	if (!got)
		return true;

	bool touched = entries[0] & PRESENT_OR_SWAPPED;

	while (alike < got &&
	       (bool)(entries[alike] & PRESENT_OR_SWAPPED) == touched)
		alike++;
	*size = MIN(*size, alike * page - address % page);
	return touched;
}

bool proc_maps_each_touched(int pagemap, const struct region *region,
			    range_visit *visit, void *context,
			    struct error *err)
{
	uint64_t page = sysconf(_SC_PAGESIZE);
	uint64_t entries[ENTRIES_AT_ONCE];
	uint64_t run = region->start;

	for (uint64_t at = region->start; at < region->end;) {
		size_t got = read_entries(pagemap, at, region->end, entries);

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

bool proc_maps_each_mapping(int tid, region_visit *visit, void *context,
			    struct error *err)
{
	CLEANUP(maps_fini) struct maps maps;

	if (!maps_init(&maps, tid, "maps", err))
		return false;
	while (maps_next(&maps))
		if (!visit(context, &maps.region, err))
			return false;
	return true;
}

/* Under each line of smaps come `Name: 12 kB` lines, and last the flags. */
static void read_details(struct maps *maps)
{
	struct region *region = &maps->region;
	char line[256];

	while (fgets(line, sizeof(line), maps->file)) {
		if (string_starts_any(
			    line, "Anonymous:", "Swap:", "Private_Hugetlb:"))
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
