#include "inferior/core/compressed_core.h"

#include "base/atomic_file.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "inferior/core/decompressors.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/statvfs.h>

enum {
	CHUNK_SIZE = 1 << 18,
	PAGE = 4096,
	CHECK_SPACE_EVERY = 1 << 24,
	FREE_SPACE_MIN = 1 << 27, /* the server may need the same disk */
};

static const char ENDS_EARLY[] = "the file ends early";

struct job {
	const struct codec *codec;
	void *state;
	int from, to;
	const char *directory;
	uint64_t size, unchecked;
	const char *problem; /* why the copy is incomplete, or NULL */
	struct progress progress;
	uint8_t in[CHUNK_SIZE], out[CHUNK_SIZE];
	size_t filled; /* of OUT */
};

static bool cannot_write(const struct job *job, struct error *err)
{
	return error_set(err, "cannot write in %s: %m; set TMPDIR",
			 job->directory);
}

static bool is_zero(const uint8_t *bytes, size_t size)
{
	return !*bytes && memcmp(bytes, bytes + 1, size - 1) == 0;
}

static bool has_space(struct job *job)
{
	struct statvfs disk;

	if (job->unchecked < CHECK_SPACE_EVERY || fstatvfs(job->to, &disk) != 0)
		return true;
	job->unchecked = 0;
	return (uint64_t)disk.f_bavail * disk.f_frsize >= FREE_SPACE_MIN;
}

/* Most of a core is stacks that were never touched, so leave holes for them. */
static bool flush(struct job *job, struct error *err)
{
	if (!job->size && job->filled >= SELFMAG &&
	    memcmp(job->out, ELFMAG, SELFMAG) != 0)
		return error_set(
			err,
			"its contents are not a core, but perhaps an archive");
	for (size_t at = 0, end = 0; at < job->filled; at = end += PAGE) {
		while (end < job->filled &&
		       !is_zero(job->out + end, MIN(job->filled - end, PAGE)))
			end += PAGE;

		size_t size = MIN(end, job->filled) - at;

		job->unchecked += size;
		if (size &&
		    (lseek(job->to, (off_t)(job->size + at), SEEK_SET) < 0 ||
		     !file_write(job->to, job->out + at, size)))
			return cannot_write(job, err);
	}
	job->size += job->filled;
	job->filled = 0;
	return has_space(job) ||
	       error_set(err, "%s is nearly full; set TMPDIR", job->directory);
}

static bool run(struct job *job, uint64_t total, struct error *err)
{
	size_t used = 0;
	size_t size = 0;

	for (uint64_t offset = 0;;) {
		if (used == size) {
			size = file_read_at(job->from, offset, job->in,
					    CHUNK_SIZE);
			offset += size;
			used = 0;
			progress_show(&job->progress, offset, total);
		}

		/* xz and gzip allow zeros after a stream, as dd may add. */
		if (!job->problem && used < size && !job->in[used]) {
			used++;
			continue;
		}

		struct codec_buffers buffers = {
			job->in + used, job->out + job->filled, size - used,
			CHUNK_SIZE - job->filled, false
		};
		const char *failure = job->codec->step(job->state, &buffers);

		job->problem = failure ?: job->problem;
		if (failure || (!buffers.in_size && !buffers.out_size))
			break;
		job->problem = buffers.at_end ? NULL : ENDS_EARLY;
		used += buffers.in_size;
		job->filled += buffers.out_size;
		if (!interrupt_check(err) ||
		    (job->filled == CHUNK_SIZE && !flush(job, err)))
			return false;
	}
	if (job->problem && !job->size && !job->filled)
		return error_set(err, "%s: %s", job->codec->name, job->problem);
	return flush(job, err) && (ftruncate(job->to, (off_t)job->size) == 0 ||
				   cannot_write(job, err));
}

bool core_decompress(const char *path, int *fd, struct target *target,
		     struct error *err)
{
	struct stat status;
	AUTO_CLOSE int from = file_open_regular(path, &status, err);
	const struct codec *codec = codec_find(from);

	*fd = -1;
	if (!codec)
		return from >= 0;
	if (!codec->package)
		return error_set(err,
				 "%s is compressed by %s; decompress it first",
				 path, codec->name);
	if (!codec->open)
		return error_set(
			err,
			"%s is compressed by %s; decompress it, or build "
			"stplugin with %s",
			path, codec->name, codec->package);

	AUTO_FREE struct job *job = calloc(1, sizeof(*job));

	if (!job || !(job->state = codec->open()))
		return error_no_memory(err);
	job->codec = codec;
	job->from = from;
	job->problem = ENDS_EARLY;
	job->progress = progress_start("Decompressing");
	job->to = atomic_file_open_scratch(&job->directory);

	bool ok = job->to >= 0 ? run(job, status.st_size, err)
			       : cannot_write(job, err);

	progress_fini(&job->progress);
	codec->close(job->state);
	if (!ok) {
		close_indirect(&job->to);
		return error_wrap(err, "cannot decompress %s", path);
	}
	target->memory_lost = job->problem;
	if (job->problem)
		warnings_add_damage(
			target->warnings,
			"the core's %s stream is cut short or damaged: %s",
			codec->name, job->problem);

	/* Copy the date, which tells when the program ended. */
	futimens(job->to,
		 (struct timespec[]){ status.st_atim, status.st_mtim });
	*fd = job->to;
	return true;
}
