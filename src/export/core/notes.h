/* The note segment of a new core. */
#pragma once

#include "base/text.h"
#include "inferior/core/core_notes.h"

#ifndef NT_ARM_PAC_MASK /* before glibc 2.29 */
#define NT_ARM_PAC_MASK 0x406
#endif

/* Where a note's body is in the segment. */
struct note_span {
	size_t at, size;
};

/* A real thread's notes. Its coroutines get modified copies of them. */
struct real_thread {
	uint64_t tid;
	struct note_span status;

	/* Each is zeroed if the thread has no such note. */
	struct note_span pointer;	  /* the thread pointer */
	struct note_span signature_masks; /* AArch64's pointer authentication */
};

struct notes {
	const struct target *target;
	struct text bytes;
	ARRAY(struct real_thread) threads;
};

void notes_fini(struct notes *notes);

/* Add a note. For a note about a real thread, use notes_add_real. */
void notes_add(struct notes *notes, const char *owner, uint32_t type,
	       const void *body, size_t size);
void notes_add_real(struct notes *notes, const char *owner, uint32_t type,
		    const void *body, size_t size);

/* If BODY, already in BYTES, is about a real thread, record it in THREADS. */
void notes_index(struct notes *notes, const char *owner, uint32_t type,
		 struct note_span body);
