#include "coro/coro.h"

const char *coro_state_name(enum coro_state state)
{
	static const char *const names[] = {
		"running",  "runnable", "io_wait",   "lock_wait", "cond_wait",
		"sleeping", "zombie",	"suspended", NULL,
	};

	return names[state];
}

const char *coro_kind_name(enum coro_kind kind)
{
	static const char *const names[] = { "user", "main", "idle" };

	return names[kind];
}
