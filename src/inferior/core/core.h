/* An ELF core file, from the kernel or from gcore, as a target. */
#pragma once

#include "inferior/target.h"

/* Give TARGET the ABI, memory and threads of the core at PATH. */
bool core_attach(struct target *target, const char *path, struct error *err);

/* The rest need a TARGET that is a core. It still owns this descriptor. */
int core_descriptor(const struct target *target);

typedef bool segment_visit(void *context, const GElf_Phdr *segment,
			   struct error *err);

/* Visit its program headers, in the order of the file. */
bool core_each_segment(const struct target *target, segment_visit *visit,
		       void *context, struct error *err);

/* Visit the ranges of file offsets from START to END that are not holes. */
bool core_each_extent(const struct target *target, uint64_t start, uint64_t end,
		      range_visit *visit, void *context, struct error *err);
