#include "output/output.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "base/no_memory.h"
#include "base/sparse_file.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

enum { CHUNK_SIZE = 1 << 16 };

/* A wrong tab completion must not overwrite the user's program or core. */
static bool is_elf(const char *path)
{
	struct stat status;
	AUTO_CLOSE int fd = file_open_regular(path, &status, IGNORE_ERROR);
	char magic[SELFMAG];

	return file_read_at(fd, 0, magic, SELFMAG) == SELFMAG &&
	       memcmp(magic, ELFMAG, SELFMAG) == 0;
}

/* The descriptor that a name such as /dev/stdout stands for, or -1. */
static int descriptor_named(const char *path)
{
	if (string_is_any(path, "-", "/dev/stdout"))
		return STDOUT_FILENO;
	if (string_is(path, "/dev/stderr"))
		return STDERR_FILENO;
	if (string_starts_any(path, "/dev/fd/", "/proc/self/fd/"))
		return (int)strtol(path_name(path), NULL, 10);
	return -1;
}

bool output_is_standard(const struct output *output)
{
	return !output->path || descriptor_named(output->path) == STDOUT_FILENO;
}

/* If one of these two fails, OUTPUT->fd stays -1 and errno says why. */
static void open_temporary(struct output *output, mode_t mode)
{
	size_t size = path_name(output->path) - output->path;
	AUTO_FREE char *directory =
		size ? strndup(output->path, size) : strdup(".");

	if (directory)
		output->fd =
			atomic_file_open(&output->temporary, directory, mode);
}

static void open_file(struct output *output)
{
	int descriptor = descriptor_named(output->path);
	struct stat status;

	if (descriptor >= 0)
		output->fd = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
	else if (stat(output->path, &status) != 0)
		open_temporary(output, 0666);
	else if (!S_ISREG(status.st_mode))
		output->fd =
			open(output->path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	else if (access(output->path, W_OK) == 0) {
		open_temporary(output, S_IRUSR | S_IWUSR);
		if (output->fd >= 0)
			fchmod(output->fd, status.st_mode & 0777);
	}
}

static bool write_failed(const struct output *output, struct error *err)
{
	return interrupt_check(err) &&
	       error_set(err, "cannot write %s: %m",
			 output_is_standard(output) ? "to standard output"
						    : output->path);
}

/*
 * Write to the file that a symbolic link points to, and keep the link. Refuse
 * another user's link, which could make root overwrite any file.
 */
static bool follow_link(struct output *output, struct error *err)
{
	struct stat link;

	if (descriptor_named(output->path) >= 0 ||
	    lstat(output->path, &link) != 0 || !S_ISLNK(link.st_mode))
		return true;
	if (link.st_uid && link.st_uid != geteuid())
		return error_usage(
			err,
			"%s is another user's symbolic link; name the file itself",
			output->path);

	char *real = realpath(output->path, NULL);

	if (!real)
		return errno != ENOMEM || error_no_memory(err);
	free(output->path);
	output->path = real;
	return true;
}

static bool set_path(struct output *output, const char *path,
		     bool (*may_replace)(const char *path), struct error *err)
{
	const struct sigaction ignore = { .sa_handler = SIG_IGN };

	output->path = file_expand_path(path);
	if (!output->path)
		return error_no_memory(err);

	/* A file larger than `ulimit -f` must fail the write, not kill GDB. */
	sigaction(SIGXFSZ, &ignore, &output->old_sigxfsz);
	if (!string_is(path, "-") && is_elf(output->path) &&
	    !(may_replace && may_replace(output->path)))
		return error_usage(
			err,
			"%s is a program or a core, and will not be overwritten",
			path);
	return follow_link(output, err);
}

static bool open_path(struct output *output, const char *path,
		      struct error *err)
{
	if (!set_path(output, path, NULL, err))
		return false;
	open_file(output);
	return output->fd >= 0 || write_failed(output, err);
}

/* Text for `-` goes to the screen, so that GDB's `pipe` and IDEs see it. */
bool output_init(struct output *output, const struct screen *screen,
		 const char *path, struct error *err)
{
	*output = (struct output){ .screen = screen, .fd = -1 };
	return !path || string_is(path, "-") || open_path(output, path, err);
}

static bool refuse_terminal(int fd, struct error *err)
{
	return !isatty(fd) ||
	       error_usage(err, "this format is binary, and the output is a "
				"terminal; redirect it, or name a file");
}

bool output_init_binary(struct output *output, const struct screen *screen,
			const char *path, struct error *err)
{
	*output = (struct output){ .screen = screen, .fd = -1 };
	return open_path(output, path, err) && refuse_terminal(output->fd, err);
}

/*
 * Write the core to a scratch file first: it is not written in order, and the
 * reader of DESCRIPTOR may be slow.
 */
static bool open_spool(struct output *output, int descriptor, struct error *err)
{
	const char *directory;

	if (fcntl(descriptor, F_GETFD) < 0)
		return write_failed(output, err);
	if (!refuse_terminal(descriptor, err))
		return false;
	output->is_spooled = true;
	output->fd = atomic_file_open_scratch(&directory);
	return output->fd >= 0 ||
	       error_set(err, "cannot write in %s: %m; set TMPDIR", directory);
}

bool output_init_core(struct output *output, const struct screen *screen,
		      const char *path, bool (*may_replace)(const char *path),
		      struct error *err)
{
	struct stat status;

	*output = (struct output){ .screen = screen, .fd = -1 };
	if (!set_path(output, path, may_replace, err))
		return false;
	if (descriptor_named(path) >= 0)
		return open_spool(output, descriptor_named(path), err);

	bool exists = stat(output->path, &status) == 0;

	if (exists && !S_ISREG(status.st_mode))
		return error_usage(
			err,
			"a core is a sparse file, and cannot be written to %s; "
			"name a regular file, or - for standard output",
			path);
	if (!exists || access(output->path, W_OK) == 0)
		open_temporary(output, S_IRUSR | S_IWUSR);
	return output->fd >= 0 || write_failed(output, err);
}

void output_fini(struct output *output)
{
	if (output->path)
		sigaction(SIGXFSZ, &output->old_sigxfsz, NULL);
	close_indirect(&output->fd);
	atomic_file_fini(&output->temporary);
	free(output->path);
	text_fini(&output->text);
}

bool output_flush(struct output *output, struct error *err)
{
	struct text *text = &output->text;
	size_t size = text->length;

	if (text->failed)
		return error_no_memory(err);
	if (!no_memory_check(err) || !interrupt_check(err))
		return false;
	if (!size)
		return true;
	text_clear(text);
	output->flushed += size;
	if (output->is_aside && output->screen->print_aside)
		return output->screen->print_aside(text->data, size, err);
	if (output_is_screen(output))
		return output->screen->print(text->data, size, err);
	fflush(stdout); /* what GDB has printed comes first */
	return file_write(output->fd, text->data, size) ||
	       write_failed(output, err);
}

/* A slow reader of a pipe must not keep a process stopped. */
static bool waits_for_release(const struct output *output)
{
	return output->screen->release && !output_is_screen(output) &&
	       !output->temporary.directory;
}

bool output_flow(struct output *output, struct error *err)
{
	return output->text.length < CHUNK_SIZE || waits_for_release(output)
		       ? no_memory_check(err) && interrupt_check(err)
		       : output_flush(output, err);
}

static bool send_spool(struct output *output, struct error *err)
{
	fflush(stdout);
	return sparse_copy(output->fd, descriptor_named(output->path)) ||
	       write_failed(output, err);
}

bool output_commit(struct output *output, struct error *err)
{
	if (waits_for_release(output))
		output->screen->release();
	if (!output_flush(output, err))
		return false;
	if (output->is_spooled)
		return send_spool(output, err);
	if (output->temporary.directory &&
	    !atomic_file_commit(&output->temporary, output->fd, output->path))
		return write_failed(output, err);
	atomic_file_fini(&output->temporary);
	return true;
}
