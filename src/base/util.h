/* Small helpers that C lacks. */
#pragma once

#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(free_indirect)
#define AUTO_CLOSE CLEANUP(close_indirect)

/* Three-way comparison, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline void free_indirect(void *pointer)
{
	free(*(void **)pointer);
}

static inline void close_indirect(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

/* In these two, STRING may be NULL, which matches nothing. */
static inline bool string_is(const char *string, const char *other)
{
	return string && strcmp(string, other) == 0;
}

static inline bool string_starts(const char *string, const char *prefix)
{
	return string && strncmp(string, prefix, strlen(prefix)) == 0;
}

static inline bool string_matches_any(bool (*match)(const char *, const char *),
				      const char *string,
				      const char *const *others)
{
	while (*others && !match(string, *others))
		others++;
	return *others;
}

/* The same two tests, against each of several strings. */
#define string_is_any(string, ...)                                             \
	string_matches_any(string_is, string,                                  \
			   (const char *const[]){ __VA_ARGS__, NULL })
#define string_starts_any(string, ...)                                         \
	string_matches_any(string_starts, string,                              \
			   (const char *const[]){ __VA_ARGS__, NULL })

static inline const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static inline const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

/* Whether BYTE is a later byte of a character, not its first. */
static inline bool utf8_continues(unsigned char byte)
{
	return (byte & 0xc0) == 0x80;
}
