/* Fuzz targets register themselves. FUZZ_TARGET names the one to run. */
#pragma once

#include "base/text.h"

#include <stdint.h>

typedef void fuzz_target(const uint8_t *data, size_t size);

void fuzz_register(const char *name, fuzz_target *target);

#define FUZZ(name)                                                             \
	static fuzz_target fuzz_##name;                                        \
	__attribute__((constructor)) static void register_##name(void)         \
	{                                                                      \
		fuzz_register(#name, fuzz_##name);                             \
	}                                                                      \
	static void fuzz_##name(const uint8_t *data, size_t size)

/* What must hold for every input. */
#define EXPECT(condition)                                                      \
	((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))

_Noreturn void fuzz_fail(const char *condition, const char *file, int line);

/* The input up to its first NUL, for the caller to free. */
char *fuzz_string(const uint8_t *data, size_t size);

/* The path of a file in memory that holds the input, until the next call. */
const char *fuzz_file(const uint8_t *data, size_t size);

/* Whether TEXT is valid UTF-8 with no control but newline and tab. */
bool fuzz_is_inert(const char *text, size_t size);
