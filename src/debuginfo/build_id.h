/* Build IDs as text, and the paths of the debug files that they identify. */
#pragma once

#include <limits.h>
#include <stddef.h>

#define DEBUG_DIRECTORY "/usr/lib/debug"

enum {
	BUILD_ID_MAX = 64,
	BUILD_ID_TEXT_MAX = 2 * BUILD_ID_MAX + 1,
};

/* Write ID in hexadecimal, up to 64 bytes of it. Each of these returns OUT. */
char *build_id_format(const void *id, size_t size, char out[BUILD_ID_TEXT_MAX]);

/* Where the system keeps the debug file whose build ID is HEX. */
char *build_id_debug_path(const char *hex, char out[PATH_MAX]);

/* Where debuginfod's cache keeps that file, if NEIGHBOUR is in the cache. */
char *build_id_cache_path(const char *neighbour, const char *hex,
			  char out[PATH_MAX]);
