/* One pass over all the data of a target, for words that match a filter. */
#pragma once

#include "inferior/scan/word_filter.h"
#include "inferior/target.h"

struct scan_hit {
	uint64_t address, value;
};

/* Each kind of scan has this as its first member. */
struct scan {
	struct target *target;
	struct word_filter filter;
	/* It may be NULL, for a scan that has only LEAVE and no companion. */
	bool (*visit)(struct scan *scan, struct scan_hit hit,
		      struct error *err);
	bool done; /* VISIT sets it to end the pass early */

	/* If not NULL, it is set to the memory that the hits come from. */
	struct target_window *window;

	/* If not NULL, it is called after the hits of each window. */
	void (*leave)(struct scan *scan);

	/* Only for a scan with no ranges: one that shares its pass, or NULL. */
	struct scan *companion;
	bool was_companion; /* so it needs no pass of its own */
};

/*
 * Scan the memory that the program has written: not its code, the holes of a
 * sparse core, pages that were never touched, or a sanitizer's shadow. A remote
 * target does not tell which that is, so there it is what pointers lead to.
 *
 * VISIT is called once at a time and, but for a remote target, in the order of
 * addresses and from any thread.
 */
bool scan_memory(struct scan *scan, struct error *err);

/* Scan from START to END only. */
bool scan_span(struct scan *scan, uint64_t start, uint64_t end,
	       struct error *err);

/* As target_read_word, but use WINDOW if it holds the word. */
static inline __attribute__((always_inline)) bool
scan_read_word(struct target *target, const struct target_window *window,
	       uint64_t address, uint64_t *out)
{
	uint64_t offset = address - window->address;

	if (offset >= window->size ||
	    window->size - offset < target->arch->word_size)
		return target_read_word(target, address, out);
	*out = target_word(target, window->bytes + offset);
	return true;
}
