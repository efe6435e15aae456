/* Reading State Threads' structs: what only this folder needs of that. */
#pragma once

#include "coro/coro.h"

/* Read the pointer that is FIELD of the struct at OBJECT. */
static inline bool runtime_read(const struct runtime *runtime, uint64_t object,
				enum field field, uint64_t *out)
{
	return target_read_word(runtime->target,
				object + runtime->layout.at[field], out);
}

/* Record that the target is damaged, and tell the user how. */
#define runtime_warn_damage(runtime, ...)                                      \
	((runtime)->damaged = true,                                            \
	 warnings_add_damage((runtime)->target->warnings, __VA_ARGS__))

/* How much of a coroutine's struct we read: up to the end of its context. */
static inline unsigned coro_size_read(const struct runtime *runtime)
{
	const struct arch *arch = runtime->target->arch;

	return runtime->layout.at[THREAD_CONTEXT] +
	       arch->context.count * arch->word_size;
}

/*
 * The scheduler that last ran the coroutine at ADDRESS. Taking a coroutine off
 * the front of the run queue leaves its link pointing back at the queue's head.
 * The result is meaningless if the coroutine is in a queue now.
 */
uint64_t coro_last_scheduler(const struct runtime *runtime, uint64_t address);
