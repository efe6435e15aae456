/* Streaming decompressors. A build may lack any of them except gzip. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct codec_buffers {
	const uint8_t *in;
	uint8_t *out;
	size_t in_size, out_size; /* available; after a step, used */
	bool at_end;		  /* a stream ended; another may follow */
};

struct codec {
	const char *name;
	const char *package; /* NULL for a format that we cannot read */
	const char *magic;
	size_t magic_size;

	void *(*open)(void); /* NULL if this build lacks the library */

	/* Decompress some bytes. Return NULL, or the reason for a failure. */
	const char *(*step)(void *state, struct codec_buffers *buffers);
	void (*close)(void *state);
};

/* The codec that compressed the file FD, or NULL. */
const struct codec *codec_find(int fd);
