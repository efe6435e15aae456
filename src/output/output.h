/*
 * Where an answer goes: the host's screen, or a file written whole or not at
 * all. The name `-` is standard output.
 */
#pragma once

#include "base/atomic_file.h"
#include "base/text.h"

#include <signal.h>

/* How GDB or the shell tool shows text to the user. */
struct screen {
	/* Show valid UTF-8. It fails if the user quits the pager. */
	bool (*print)(const char *text, size_t size, struct error *err);

	/* The same for standard error. If it is NULL, PRINT is used. */
	bool (*print_aside)(const char *text, size_t size, struct error *err);

	/* Let a stopped process run again, before a slow write. May be NULL. */
	void (*release)(void);
};

struct output {
	struct text text; /* add to this, then call output_flow now and then */
	const struct screen *screen;
	int fd;	    /* -1 for the screen */
	char *path; /* the file */
	struct atomic_file
		draft;	  /* what becomes PATH, unless that is a device */
	bool is_spooled;  /* FD is a scratch file, to be copied to PATH */
	bool is_aside;	  /* it goes to standard error instead */
	uint64_t flushed; /* how many bytes of text have been passed on */
	struct sigaction on_size_limit; /* to put back, if there is a PATH */
};

/* PATH is NULL for the screen. OUTPUT needs output_fini after a failure too. */
bool output_init(struct output *output, const struct screen *screen,
		 const char *path, struct error *err);

/* For data that is not text, and that a terminal must not get. */
bool output_init_binary(struct output *output, const struct screen *screen,
			const char *path, struct error *err);

/*
 * For a core, which the caller writes to OUTPUT->fd: that is a regular file,
 * which only its owner may read. It may replace an earlier export.
 */
bool output_init_core(struct output *output, const struct screen *screen,
		      const char *path, bool (*may_replace)(const char *path),
		      struct error *err);

/* Discards a file that was not committed. */
void output_fini(struct output *output);

/* Pass the text on once there is much of it. It fails on Ctrl-C too. */
bool output_flow(struct output *output, struct error *err);
bool output_flush(struct output *output, struct error *err);

/* Flush, and put the file in its place. The target may run on after this. */
bool output_commit(struct output *output, struct error *err);

static inline bool output_is_screen(const struct output *output)
{
	return output->fd < 0;
}

/* The screen, or a name such as /dev/stdout. */
bool output_is_standard(const struct output *output);
