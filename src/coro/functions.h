/*
 * The coroutine library's functions that the rest of the tree must recognise.
 * This needs only libc, since the agent uses it too.
 */
#pragma once

enum coro_function {
	FUNCTION_SAVE,	 /* saves the registers of the one that yields */
	FUNCTION_SWITCH, /* loads the registers of the next coroutine */
	FUNCTION_CREATE, /* makes a coroutine, and saves its first context */
	FUNCTION_ENTRY,	 /* calls a coroutine's start function */
	FUNCTION_EXIT,	 /* a coroutine begins to exit */
	FUNCTION_FREE_STACK, /* it leaves its stack for the last time */
	FUNCTION_IDLE,	     /* the start function of the idle coroutine */
	FUNCTION_CONNECT,    /* waits for an outgoing connection */
};

/* The symbol of each enum coro_function. */
extern const char *const coro_functions[];

/* How the name of the library's shared object begins, without "so". */
extern const char coro_library_prefix[];

/* For a public function, its name without the library's prefix; else NULL. */
const char *coro_public_function(const char *name);
