/*
 * Writing to a live program, which only the pmu commands do. A /proc/PID/mem
 * descriptor is tied to the address space that it was opened on. After an exec
 * or an exit a write therefore fails, and can never reach another program.
 */
#pragma once

#include "inferior/target.h"

/* Open TARGET's memory for reading and writing, or return -1. */
int poke_open(const struct target *target, struct error *err);

/* This can write to read-only code too. */
bool poke(int memory, uint64_t address, const void *bytes, size_t size,
	  struct error *err);

static inline bool poke_word(int memory, uint64_t address, uint64_t word,
			     struct error *err)
{
	return poke(memory, address, &word, sizeof(word), err);
}

/* Read all of SIZE bytes through the same descriptor. */
bool peek(int memory, uint64_t address, void *buffer, size_t size);
