/*
 * Recognising a coroutine in a copy of its stack, by the shape of the struct at
 * the top. This needs only libc, since the collector runs it inside the target.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What differs between builds of the library, in bytes; 0 if unknown. */
struct shape_layout {
	unsigned word_size;
	unsigned self_pointer_at; /* it points just past the struct */
	unsigned context_at;	  /* the saved registers */
	unsigned size;		  /* of the struct */
};

/* SIZE bytes that were copied from SP upward in process PID. */
struct stack_copy {
	int pid;
	uint64_t sp;
	const uint8_t *bytes;
	size_t size;

	/* Read the process's memory as it is now. */
	bool (*read)(int pid, uint64_t address, void *buffer, size_t size);
};

struct shape {
	uint64_t address, start, arg;
	uint64_t base;	     /* where its frames begin */
	uint64_t top;	     /* of its stack */
	uint64_t stack_size; /* 0 if the library has freed the stack since */
};

/*
 * Find the coroutine whose stack COPY is of. If LAYOUT has only its word size,
 * this completes it from the first coroutine that the process confirms.
 */
bool shape_find(struct shape_layout *layout, const struct stack_copy *copy,
		struct shape *out);
