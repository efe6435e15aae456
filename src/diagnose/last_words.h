/* What the C and C++ libraries know about a crash of one thread. */
#pragma once

#include "inferior/target.h"

/* The texts are from the target, and may hold any bytes. */
struct last_words {
	struct text message;   /* of a failed assertion or another abort */
	struct text exception; /* the type of one that nobody caught */
	int error;	       /* errno; 0 if it is unknown too */
};

/* IS_UNCAUGHT says that the thread is in std::terminate. */
void last_words_read(struct last_words *words, struct target *target,
		     const struct os_thread *thread, bool is_uncaught);
void last_words_fini(struct last_words *words);
