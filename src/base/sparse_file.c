#include "base/sparse_file.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "base/util.h"

#include <errno.h>
#include <fcntl.h>

enum { CHUNK_SIZE = 1 << 18 };

static bool can_have_holes(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
	       !(fcntl(fd, F_GETFL) & O_APPEND) &&
	       lseek(fd, 0, SEEK_CUR) == status.st_size;
}

static bool copy_range(int from, int to, off_t at, off_t end, char *chunk)
{
	for (size_t size; at < end; at += (off_t)size) {
		size = MIN(end - at, CHUNK_SIZE);
		errno = interrupt_pending ? EINTR : EIO;
		if (interrupt_pending ||
		    file_read_at(from, at, chunk, size) < size ||
		    !file_write(to, chunk, size))
			return false;
	}
	return true;
}

bool sparse_copy(int from, int to)
{
	AUTO_FREE char *chunk = malloc(CHUNK_SIZE);
	off_t size = lseek(from, 0, SEEK_END);

	if (!chunk || size < 0)
		return false;
	if (!can_have_holes(to))
		return copy_range(from, to, 0, size, chunk);

	off_t base = lseek(to, 0, SEEK_CUR);

	for (off_t at = 0, end = 0; (at = lseek(from, end, SEEK_DATA)) >= 0;)
		if ((end = lseek(from, at, SEEK_HOLE)) < 0 ||
		    lseek(to, base + at, SEEK_SET) < 0 ||
		    !copy_range(from, to, at, end, chunk))
			return false;
	return errno == ENXIO && ftruncate(to, base + size) == 0 &&
	       lseek(to, 0, SEEK_END) >= 0;
}
