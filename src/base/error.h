/* The value that a fallible function fills before it returns false. */
#pragma once

#include <stdbool.h>

enum error_kind {
	ERROR_CHECK = 1, /* a check that the user asked for failed */
	ERROR_USAGE,
	ERROR_TARGET,
	ERROR_INTERRUPTED,
	ERROR_NO_MEMORY,
};

struct error {
	enum error_kind kind;
	char text[1024]; /* a longer message loses its middle */
};

/* Pass this for ERR where the cause of a failure does not matter. */
#define IGNORE_ERROR (&(struct error){ 0 })

#define PRINTF_LIKE(format_at, first)                                          \
	__attribute__((format(printf, format_at, first)))

void error_fill(struct error *err, enum error_kind kind, const char *format,
		...) PRINTF_LIKE(3, 4);
void error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Each of these yields false, for `return error_set(err, ...)`. */
#define error_as(err, kind, ...)                                               \
	({                                                                     \
		error_fill(err, kind, __VA_ARGS__);                            \
		false;                                                         \
	})
#define error_set(err, ...) error_as(err, ERROR_TARGET, __VA_ARGS__)
#define error_usage(err, ...) error_as(err, ERROR_USAGE, __VA_ARGS__)
#define error_no_memory(err) error_as(err, ERROR_NO_MEMORY, "out of memory")
#define error_interrupted(err) error_as(err, ERROR_INTERRUPTED, "Quit")

/* Prefix ERR's message with what was being tried, and yield false. */
#define error_wrap(err, ...)                                                   \
	({                                                                     \
		error_prefix(err, __VA_ARGS__);                                \
		false;                                                         \
	})
