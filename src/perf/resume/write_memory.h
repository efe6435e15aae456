/*
 * Writing to a live program, which only the pmu commands do. The descriptor
 * stays with the memory that it was opened on, so after an exec or an exit a
 * write fails, and never reaches another program.
 */
#pragma once

#include "inferior/target.h"

/* Open TARGET's memory for reading and writing, or return -1. */
int poke_open(const struct target *target, struct error *err);

/* It writes to code too, as for a breakpoint. */
bool poke(int memory, uint64_t address, const void *bytes, size_t size,
	  struct error *err);

static inline bool poke_word(int memory, uint64_t address, uint64_t word,
			     struct error *err)
{
	return poke(memory, address, &word, sizeof(word), err);
}

/* Read all of SIZE bytes through the same descriptor. */
bool peek(int memory, uint64_t address, void *buffer, size_t size);
