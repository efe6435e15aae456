#include "commands/coro/user_frame.h"

#include "base/no_memory.h"
#include "base/util.h"
#include "srs/srs.h"

/* SRS links it into the program. */
static bool is_sanitizers(const char *symbol)
{
	static const char *const prefixes[] = {
		"__asan_",	"__interceptor_", "___interceptor_",
		"__sanitizer_", "_ZN6__asan",	  "_ZN11__sanitizer"
	};

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (string_starts(symbol, prefixes[i]))
			return true;
	return false;
}

bool user_frame_is_system(const struct site *site)
{
	static const char *const prefixes[] = {
		"libc.so",   "libc-",	"libpthread",
		"ld-",	     "[vdso]",	"libgcc_s",
		"libstdc++", "libasan", coro_library_prefix,
	};

	/* In no module: where a call through a bad pointer has led. */
	if (!site->module || site->module->is_program)
		return !site->module || is_sanitizers(site->symbol.name);
	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (string_starts(path_name(site->module->path), prefixes[i]))
			return true;
	return false;
}

struct user_frame user_frame_find(const struct stack *stack)
{
	struct user_frame found = { 0 };
	const char *called = NULL; /* the outermost of State Threads so far */

	for (size_t i = 0; i < stack->depth; i++) {
		struct site *site = stack->sites[i];
		bool passing =
			user_frame_is_system(site) || site->rules.signal_frame;

		/* Spare the cost of the C library's debug information. */
		if (passing && i + 1 < stack->depth) {
			called = site->symbol.name;
			continue;
		}
		if (!no_memory_unless(site_places(site)))
			break;
		array_each (place, &site->places.list) {
			found = (struct user_frame){ site, place };
			if (runtime_owns_function(place->function))
				called = place->function;
			else if (!srs_is_wrapper(place->function, called))
				return found;
		}
	}
	return found;
}
