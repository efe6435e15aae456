#include "inferior/live/resident_read.h"

#include "base/file.h"
#include "inferior/live/mapping_file.h"

#include <errno.h>
#include <sys/uio.h>

void resident_read_init(struct resident_read *reader, int tid, int mem,
			int pagemap)
{
	*reader = (struct resident_read){ tid, mem, pagemap,
					  .lock = PTHREAD_MUTEX_INITIALIZER,
					  .backing = -1 };
}

void resident_read_fini(struct resident_read *reader)
{
	close_indirect(&reader->mem);
	close_indirect(&reader->pagemap);
	close_indirect(&reader->backing);
	array_each (region, &reader->regions)
		free((char *)region->path);
	array_fini(&reader->regions);
}

static bool is_of_library(const struct resident_read *reader,
			  const struct region *region)
{
	return region->inode == reader->library && !region->shared &&
	       !region->device;
}

/* Leave out libraries: they are small, and checking each read would be slow. */
bool resident_read_add(struct resident_read *reader,
		       const struct region *region)
{
	if (!*region->path && !region->shared)
		return true;
	if (region->executable && !region->shared)
		reader->library = region->inode;
	if (is_of_library(reader, region)) {
		while (reader->regions.count &&
		       is_of_library(reader, array_last(&reader->regions)))
			free((char *)reader->regions
				     .items[--reader->regions.count]
				     .path);
		return true;
	}

	struct region copy = *region;

	copy.path = strdup(region->path);
	if (copy.path && array_add(&reader->regions, copy))
		return true;
	free((char *)copy.path);
	return false;
}

/* The first region that ends after ADDRESS, or NULL. */
static const struct region *next_region(const struct resident_read *reader,
					uint64_t address)
{
	if (!reader->regions.count ||
	    address >= array_last(&reader->regions)->end)
		return NULL;

	const struct region *region = array_floor(&reader->regions, address);

	return region ? region + (address >= region->end)
		      : reader->regions.items;
}

bool resident_read_is_plain(const struct resident_read *reader, uint64_t start,
			    uint64_t end)
{
	const struct region *region = next_region(reader, start);

	return !region || region->start >= end;
}

static size_t read_plainly(const struct resident_read *reader, uint64_t address,
			   void *buffer, size_t size)
{
	struct iovec ours = { buffer, size };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	struct iovec theirs = { (void *)(uintptr_t)address, size };
	ssize_t got = process_vm_readv(reader->tid, &ours, 1, &theirs, 1, 0);

	if (got >= 0)
		return got;
	/* Containers often forbid that call, but let a tracer read the file. */
	if (errno == EFAULT)
		return 0;
	return file_read_at(reader->mem, address, buffer, size);
}

static size_t read_backing(struct resident_read *reader,
			   const struct region *region, uint64_t address,
			   uint8_t *buffer, size_t size)
{
	uint64_t offset = region->offset + (address - region->start);
	uint64_t page = sysconf(_SC_PAGESIZE);

	if (!region->shared && region_is_anonymous(region)) {
		memset(buffer, 0, size);
		return size;
	}
	pthread_mutex_lock(&reader->lock);
	if (reader->opened != region) {
		close_indirect(&reader->backing);
		reader->backing = mapping_file_open(reader->tid, region);
		reader->opened = region;
	}

	size_t got = file_read_at(reader->backing, offset, buffer, size);

	pthread_mutex_unlock(&reader->lock);

	/* Zeros fill the page in which the file ends. */
	size_t rest = got ? MIN(-(offset + got) % page, size - got) : 0;

	memset(buffer + got, 0, rest);
	return got + rest;
}

/* Read as far as one method applies, and reduce *SIZE to that length. */
static size_t read_part(struct resident_read *reader, uint64_t address,
			uint8_t *buffer, size_t *size)
{
	const struct region *region = next_region(reader, address);

	if (!region || address < region->start) {
		*size = region ? MIN(*size, region->start - address) : *size;
		return read_plainly(reader, address, buffer, *size);
	}
	if (region->device || !region->readable)
		return 0;
	*size = MIN(*size, region->end - address);
	return proc_maps_is_touched(reader->pagemap, address, size)
		       ? read_plainly(reader, address, buffer, *size)
		       : read_backing(reader, region, address, buffer, *size);
}

size_t resident_read(struct resident_read *reader, uint64_t address,
		     void *buffer, size_t size)
{
	size_t done = 0;

	while (done < size) {
		size_t wanted = size - done;
		size_t got = read_part(reader, address + done,
				       (uint8_t *)buffer + done, &wanted);

		done += got;
		if (got < wanted)
			break;
	}
	return done;
}
