#include "inferior/live/mapping_file.h"

#include "base/file.h"
#include "base/interrupt.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>

/* Reading a larger file from disk would keep the process stopped too long. */
enum { DISK_FILE_MAX = 256 << 20 };

/* Open PATH only if it is still the file that REGION maps. */
static int open_same(const char *path, const struct region *region)
{
	struct stat status;
	int fd = file_open_regular(path, &status, IGNORE_ERROR);

	if (fd < 0 || status.st_ino == region->inode)
		return fd;
	close(fd);
	return -1;
}

static int open_by_descriptor(int tid, const struct region *region)
{
	char path[PATH_MAX];
	char name[PATH_MAX];
	int fd = -1;

	snprintf(path, sizeof(path), "/proc/%d/fd", tid);

	DIR *held = opendir(path);

	if (!held)
		return -1;
	for (struct dirent *entry; fd < 0 && (entry = readdir(held));) {
		snprintf(path, sizeof(path), "/proc/%d/fd/%s", tid,
			 entry->d_name);

		ssize_t size = readlink(path, name, sizeof(name) - 1);

		name[MAX(size, 0)] = '\0';
		if (string_is(name, region->path))
			fd = open_same(path, region);
	}
	closedir(held);
	return fd;
}

int mapping_file_open(int tid, const struct region *region)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
		 tid, region->start, region->end);

	int fd = open_same(path, region);

	if (fd >= 0 || region_is_anonymous(region))
		return fd;
	if (region_is_nameless(region))
		return open_by_descriptor(tid, region);
	snprintf(path, sizeof(path), "/proc/%d/root%s", tid, region->path);
	return open_same(path, region);
}

struct walk {
	int tid;
	const struct region *region;
	range_visit *visit;
	void *context;
	uint64_t done; /* the address up to which pages were visited */
	uint64_t unseen;
	int fd;
	bool opened;
};

/* The address of the next data or hole in the file, or else END. */
static uint64_t seek(struct walk *walk, uint64_t at, uint64_t end, int whence)
{
	uint64_t shift = walk->region->start - walk->region->offset;
	off_t found = lseek(walk->fd, (off_t)(at - shift), whence);

	if (found >= 0)
		return MIN(MAX(found + shift, at), end);
	if (errno != ENXIO)
		walk->unseen += end - at;
	return end;
}

/* Visit the file's data from WALK->done to END, where no page is mapped. */
static bool visit_unmapped(struct walk *walk, uint64_t end, struct error *err)
{
	const struct region *region = walk->region;
	uint64_t page = sysconf(_SC_PAGESIZE);
	bool wanted = region_is_shared_memory(region) ||
		      region->end - region->start <= DISK_FILE_MAX;

	if (walk->done == end)
		return true;
	if (!walk->opened)
		walk->fd = mapping_file_open(walk->tid, region);
	walk->opened = true;
	if (walk->fd < 0) {
		walk->unseen += end - walk->done;
		return true;
	}
	for (uint64_t at = walk->done;
	     (at = seek(walk, at, end, SEEK_DATA)) < end;) {
		uint64_t start = at - at % page;

		at = roundup(MAX(seek(walk, at, end, SEEK_HOLE), at + 1), page);
		if (!wanted)
			walk->unseen += at - start;
		if (!interrupt_check(err) ||
		    (wanted && !walk->visit(walk->context, start, at, err)))
			return false;
	}
	return true;
}

static bool visit_mapped(void *context, uint64_t start, uint64_t end,
			 struct error *err)
{
	struct walk *walk = context;

	if (!visit_unmapped(walk, start, err))
		return false;
	walk->done = end;
	return walk->visit(walk->context, start, end, err);
}

bool mapping_file_each_written(int tid, int pagemap,
			       const struct region *region, range_visit *visit,
			       void *context, uint64_t *unseen,
			       struct error *err)
{
	struct walk walk = { tid,     region,	     visit,
			     context, region->start, .fd = -1 };
	bool ok = (region_is_vast(region) ||
		   proc_maps_each_touched(pagemap, region, visit_mapped, &walk,
					  err)) &&
		  visit_unmapped(&walk, region->end, err);

	close_indirect(&walk.fd);
	*unseen += walk.unseen;
	return ok;
}
