/* The names of State Threads' functions. This is part of the agent too. */
#include "coro/functions.h"

#include "base/util.h"

const char *const coro_functions[] = {
	[FUNCTION_SAVE] = "_st_md_cxt_save",
	[FUNCTION_SWITCH] = "_st_md_cxt_restore",
	[FUNCTION_CREATE] = "st_thread_create",
	[FUNCTION_ENTRY] = "_st_thread_main",
	[FUNCTION_EXIT] = "st_thread_exit",
	[FUNCTION_FREE_STACK] = "_st_stack_free",
	[FUNCTION_IDLE] = "_st_idle_thread_start",
	[FUNCTION_CONNECT] = "st_connect",
};

const char coro_library_prefix[] = "libst.";

const char *coro_public_function(const char *name)
{
	return string_starts(name, "st_") ? name + strlen("st_") : NULL;
}
