/*
 * A target made by hand: one block of memory, and one module that has no
 * symbols or unwind information.
 */
#pragma once

#include "inferior/target.h"

enum {
	FAKE_CODE = 0x400000,
	FAKE_CODE_SIZE = 0x10000,
	FAKE_MEMORY = 0x10000000,
	FAKE_MEMORY_SIZE = 1 << 20,
	FAKE_FAR_SIZE = 1 << 16,
	FAKE_PLACES_MAX = 1024,
};

struct fake {
	struct memory memory;
	uint8_t *bytes;
	uint64_t hole, hole_size; /* reads fail here */
	uint64_t far; /* if not 0, the last FAKE_FAR_SIZE bytes are here too */
	size_t reads;
	uint64_t places[FAKE_PLACES_MAX]; /* the first that were written to */
	size_t place_count;
	struct image image;
	struct warnings warnings;
	struct target *target;
};

#define AUTO_FAKE CLEANUP(fake_fini)

void fake_init(struct fake *fake, const struct arch *arch, bool big_endian);
void fake_fini(struct fake *fake);

/* Have a scan leave out the pages that hold only zeros. */
void fake_make_sparse(struct fake *fake);

/* Where the SIZE bytes at ADDRESS are kept, or NULL. */
uint8_t *fake_bytes(struct fake *fake, uint64_t address, size_t size);

void fake_put_uint(struct fake *fake, uint64_t address, unsigned size,
		   uint64_t value);
void fake_put(struct fake *fake, uint64_t address, uint64_t word);
uint64_t fake_get(struct fake *fake, uint64_t address);

/* Lay a frame with a frame pointer below CFA, and return that pointer. */
uint64_t fake_put_frame(struct fake *fake, uint64_t cfa,
			uint64_t remote_call_fp, uint64_t return_address);

/*
 * Run LINE, which begins with a command's name, and add what it prints to OUT.
 */
bool fake_run(struct fake *fake, const char *line, struct text *out,
	      struct error *err);

bool fake_warned(const struct fake *fake, const char *part);
