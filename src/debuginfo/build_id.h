/* The places that a build ID leads to. */
#pragma once

#include <limits.h>
#include <stddef.h>

#define DEBUG_DIRECTORY "/usr/lib/debug"

enum {
	BUILD_ID_TEXT_MAX = 2 * 64 + 1
};

/* In hexadecimal, and cut where it is too long. Each of these returns OUT. */
char *build_id_format(const void *id, size_t size, char out[BUILD_ID_TEXT_MAX]);

/* Where the system keeps the debug file whose build ID is HEX. */
char *build_id_debug_path(const char *hex, char out[PATH_MAX]);

/* Where debuginfod's cache has it, if that cache holds NEIGHBOUR. */
char *build_id_cache_path(const char *neighbour, const char *hex,
			  char out[PATH_MAX]);
