/* The linker sends our calls of the allocators here; see tests/local.mk. */
#include "starve.h"

#include "base/no_memory.h"
#include "unit.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

/* Allocations until the one that fails. At 0 or less, none does. */
static atomic_long countdown;
static atomic_bool sparing;

static bool fails(void)
{
	if (sparing || atomic_fetch_sub(&countdown, 1) != 1)
		return false;
	errno = ENOMEM;
	return true;
}

#define WRAP(type, name, failure, parameters, arguments)                       \
	type __real_##name parameters;                                         \
	type __wrap_##name parameters;                                         \
	type __wrap_##name parameters                                          \
	{                                                                      \
		return fails() ? failure : __real_##name arguments;            \
	}

WRAP(void *, malloc, NULL, (size_t size), (size))
WRAP(void *, calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, NULL, (void *old, size_t size), (old, size))
WRAP(void *, reallocarray, NULL, (void *old, size_t count, size_t size),
     (old, count, size))
WRAP(void *, aligned_alloc, NULL, (size_t align, size_t size), (align, size))
WRAP(char *, strdup, NULL, (const char *text), (text))
WRAP(char *, strndup, NULL, (const char *text, size_t size), (text, size))
WRAP(int, vasprintf, -1, (char **out, const char *format, va_list args),
     (out, format, args))

int __wrap_asprintf(char **out, const char *format, ...);
int __wrap_asprintf(char **out, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	int size = __wrap_vasprintf(out, format, args);
	va_end(args);
	return size;
}

void starve_spare(bool spare)
{
	sparing = spare;
}

static bool is_same(const struct text *a, const struct text *b)
{
	return a->length == b->length &&
	       memcmp(text_string(a), text_string(b), a->length) == 0;
}

void starve_each(starved_work *work, void *context)
{
	AUTO_TEXT struct text whole = { 0 };
	long admitted = 0;

	REQUIRE(work(context, &whole) && whole.length);
	for (long nth = 1;; nth++) {
		AUTO_TEXT struct text answer = { 0 };

		countdown = nth;

		bool claims = work(context, &answer) && !answer.failed;

		claims &= !no_memory_reset(false);

		bool starved = atomic_exchange(&countdown, 0) <= 0;

		if (claims && !is_same(&answer, &whole)) {
			printf("\nWith allocation %ld failing, it gave\n%s\n"
			       "in place of\n%s\n",
			       nth, text_string(&answer), text_string(&whole));
			CU_FAIL("a loss was not admitted");
			return;
		}
		admitted += !claims;
		if (!starved) {
			CU_ASSERT(claims && admitted);
			return;
		}
	}
}
