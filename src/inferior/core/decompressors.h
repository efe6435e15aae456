/* Streaming decompressors, each of which may have been left out of the build.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct codec_buffers {
	const uint8_t *in;
	uint8_t *out;
	size_t in_size, out_size; /* what there is; afterwards, what was used */
	bool at_end;		  /* of a whole stream; another may follow */
};

struct codec {
	const char *name;
	const char *package; /* NULL for one that we only recognize */
	const char *magic;
	size_t magic_size;

	void *(*open)(void); /* NULL where it is left out */

	/* Return NULL, or why the stream cannot be read on. */
	const char *(*step)(void *state, struct codec_buffers *buffers);
	void (*close)(void *state);
};

/* The one that has compressed the file FD, or NULL. */
const struct codec *codec_find(int fd);
