/*
 * A target made by hand: one block of memory, and one module that has no
 * symbols or unwind information.
 */
#pragma once

#include "target/target.h"

enum {
	FAKE_CODE = 0x400000,
	FAKE_CODE_SIZE = 0x10000,
	FAKE_MEMORY = 0x10000000,
	FAKE_MEMORY_SIZE = 1 << 20,
};

struct fake {
	struct memory memory;
	uint8_t *bytes;
	uint64_t hole, hole_size; /* reads fail here */
	struct image image;
	struct caveats caveats;
	struct target *target;
};

#define AUTO_FAKE CLEANUP(fake_fini)

void fake_init(struct fake *fake, const struct arch *arch, bool big_endian);
void fake_fini(struct fake *fake);

void fake_put_uint(struct fake *fake, uint64_t address, unsigned size,
		   uint64_t value);
void fake_put(struct fake *fake, uint64_t address, uint64_t word);
uint64_t fake_get(struct fake *fake, uint64_t address);

/* Lay a frame with a frame pointer below CFA, and return that pointer. */
uint64_t fake_put_frame(struct fake *fake, uint64_t cfa, uint64_t caller_fp,
			uint64_t return_address);

bool fake_warned(const struct fake *fake, const char *part);
