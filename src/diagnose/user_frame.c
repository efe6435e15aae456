#include "diagnose/user_frame.h"

#include "srs/srs.h"

bool user_frame_is_system(const struct site *site)
{
	/* A call through a bad pointer leads outside every module. */
	if (!site->module)
		return true;

	/* A PLT stub has no symbol, and is never returned to. */
	if (site->exact && !site->symbol.name &&
	    module_is_in_plt(site->module, site->pc))
		return true;

	/* A sanitizer may be linked into the program. */
	if (site->module->is_program)
		return string_starts_any(site->symbol.name, "__asan_",
					 "__interceptor_", "___interceptor_",
					 "__sanitizer_", "_ZN6__asan",
					 "_ZN11__sanitizer");
	return string_starts_any(path_name(site->module->path), "libc.so",
				 "libc-", "libm.so", "libm-", "libpthread",
				 "ld-", "[vdso]", "libgcc_s", "libstdc++",
				 "libasan", coro_library_prefix);
}

struct user_frame user_frame_find(const struct stack *stack)
{
	struct user_frame found = { 0 };
	/* The answer if nothing better follows. */
	struct user_frame plumbing = { 0 };
	bool is_parked = stack->depth && !stack->sites[0]->exact &&
			 runtime_owns_function(stack->sites[0]->symbol.name);
	const char *called = NULL; /* the outermost of State Threads so far */

	for (size_t i = 0; i < stack->depth; i++) {
		struct site *site = stack->sites[i];
		bool skip =
			user_frame_is_system(site) || site->rules.signal_frame;

		/* Avoid the cost of reading the C library's debug info. */
		if (skip && i + 1 < stack->depth) {
			called = site->symbol.name;
			continue;
		}
		if (!no_memory_unless(site_places(site)))
			break;
		array_each (place, &site->places.list) {
			found = (struct user_frame){ site, place };
			if (runtime_owns_function(place->function))
				called = place->function;
			else if (srs_is_wrapper(place->function, called) ||
				 srs_is_assertion(place->function))
				continue;
			else if (!is_parked || !srs_is_plumbing(place))
				return found;
			else if (!plumbing.site)
				plumbing = found;
		}
	}
	return plumbing.site ? plumbing : found;
}
