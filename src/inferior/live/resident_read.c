#include "inferior/live/resident_read.h"

#include "base/file.h"
#include "base/util.h"
#include "inferior/live/mapping_file.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/uio.h>

void resident_read_init(struct resident_read *peek, int tid, int mem,
			int pagemap)
{
	*peek = (struct resident_read){ tid, mem, pagemap,
					.lock = PTHREAD_MUTEX_INITIALIZER,
					.backing = -1 };
}

void resident_read_fini(struct resident_read *peek)
{
	close_indirect(&peek->mem);
	close_indirect(&peek->pagemap);
	close_indirect(&peek->backing);
	array_each (region, &peek->regions)
		free((char *)region->path);
	array_fini(&peek->regions);
}

static bool is_of_library(const struct resident_read *peek,
			  const struct region *region)
{
	return region->inode == peek->library && !region->shared &&
	       !region->device;
}

/* A library is small, and read so often that a check would cost too much. */
bool resident_read_add(struct resident_read *peek, const struct region *region)
{
	if (!*region->path && !region->shared)
		return true;
	if (region->executable && !region->shared)
		peek->library = region->inode;
	if (is_of_library(peek, region)) {
		while (peek->regions.count &&
		       is_of_library(peek, array_last(&peek->regions)))
			free((char *)peek->regions.items[--peek->regions.count]
				     .path);
		return true;
	}

	struct region copy = *region;

	copy.path = strdup(region->path);
	if (copy.path && array_add(&peek->regions, copy))
		return true;
	free((char *)copy.path);
	return false;
}

/* The first region that ends after ADDRESS, or NULL. */
static const struct region *next_region(const struct resident_read *peek,
					uint64_t address)
{
	if (!peek->regions.count || address >= array_last(&peek->regions)->end)
		return NULL;

	const struct region *region = array_floor(&peek->regions, address);

	return region ? region + (address >= region->end) : peek->regions.items;
}

bool resident_read_is_plain(const struct resident_read *peek, uint64_t start,
			    uint64_t end)
{
	const struct region *region = next_region(peek, start);

	return !region || region->start >= end;
}

static size_t read_plainly(const struct resident_read *peek, uint64_t address,
			   void *buffer, size_t size)
{
	struct iovec ours = { buffer, size };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	struct iovec theirs = { (void *)(uintptr_t)address, size };
	ssize_t got = process_vm_readv(peek->tid, &ours, 1, &theirs, 1, 0);

	if (got >= 0)
		return got;
	/* Containers often forbid the call, and allow a tracer the file. */
	if (errno == EFAULT)
		return 0;
	return file_read_at(peek->mem, address, buffer, size);
}

static size_t read_backing(struct resident_read *peek,
			   const struct region *region, uint64_t address,
			   uint8_t *buffer, size_t size)
{
	uint64_t offset = region->offset + (address - region->start);
	uint64_t page = sysconf(_SC_PAGESIZE);

	if (!region->shared && region_is_anonymous(region)) {
		memset(buffer, 0, size);
		return size;
	}
	pthread_mutex_lock(&peek->lock);
	if (peek->opened != region) {
		close_indirect(&peek->backing);
		peek->backing = mapping_file_open(peek->tid, region);
		peek->opened = region;
	}

	size_t got = file_read_at(peek->backing, offset, buffer, size);

	pthread_mutex_unlock(&peek->lock);

	/* Zeros fill the page in which the file ends. */
	size_t rest = got ? MIN(-(offset + got) % page, size - got) : 0;

	memset(buffer + got, 0, rest);
	return got + rest;
}

/* Read the first bytes that can be read alike, and set *SIZE to their count. */
static size_t read_part(struct resident_read *peek, uint64_t address,
			uint8_t *buffer, size_t *size)
{
	const struct region *region = next_region(peek, address);

	if (!region || address < region->start) {
		*size = region ? MIN(*size, region->start - address) : *size;
		return read_plainly(peek, address, buffer, *size);
	}
	if (region->device || !region->readable)
		return 0;
	*size = MIN(*size, region->end - address);
	return proc_maps_is_touched(peek->pagemap, address, size)
		       ? read_plainly(peek, address, buffer, *size)
		       : read_backing(peek, region, address, buffer, *size);
}

size_t resident_read_read(struct resident_read *peek, uint64_t address,
			  void *buffer, size_t size)
{
	size_t done = 0;

	while (done < size) {
		size_t wanted = size - done;
		size_t got = read_part(peek, address + done,
				       (uint8_t *)buffer + done, &wanted);

		done += got;
		if (got < wanted)
			break;
	}
	return done;
}
