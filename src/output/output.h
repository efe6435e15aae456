/*
 * Where an answer goes: the screen, or a file that appears only once it is
 * complete. The name `-` is standard output.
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
	int fd;			      /* -1 for the screen */
	char *path;		      /* the file */
	struct atomic_file temporary; /* it replaces PATH on commit */
	bool is_spooled;  /* FD is a scratch file, to be copied to PATH */
	bool is_aside;	  /* use standard error as the screen */
	uint64_t flushed; /* how many bytes of text have been written */
	struct sigaction old_sigxfsz; /* saved if there is a PATH */
};

/* PATH is NULL for the screen. Call output_fini after a failure too. */
bool output_init(struct output *output, const struct screen *screen,
		 const char *path, struct error *err);

/* The same for binary data. It refuses to write to a terminal. */
bool output_init_binary(struct output *output, const struct screen *screen,
			const char *path, struct error *err);

/*
 * The same for a core, which the caller writes to OUTPUT->fd. That is always a
 * regular file, readable only by its owner. An existing ELF file at PATH is
 * replaced only if MAY_REPLACE accepts it.
 */
bool output_init_core(struct output *output, const struct screen *screen,
		      const char *path, bool (*may_replace)(const char *path),
		      struct error *err);

/* Discards a file that was not committed. */
void output_fini(struct output *output);

/* Flush if much text is waiting. Both fail on Ctrl-C and on lack of memory. */
bool output_flow(struct output *output, struct error *err);
bool output_flush(struct output *output, struct error *err);

/*
 * Flush, and give the file its name. A stopped process may run again after
 * this. If memory ran out at any time in the request, it fails instead.
 */
bool output_commit(struct output *output, struct error *err);

static inline bool output_is_screen(const struct output *output)
{
	return output->fd < 0;
}

/* Whether it goes to the screen, or to a name such as /dev/stdout. */
bool output_is_standard(const struct output *output);
