/* Where a target's memory is: one pass that gives each byte to one part. */
#pragma once

#include "heap/address_map.h"

enum memory_part {
	PART_MALLOC_USED,
	PART_MALLOC_FREE,
	PART_QUARANTINE,
	PART_STACKS,
	PART_SPARE_STACKS,
	PART_FILES,
	PART_OTHER,
	MEMORY_PARTS,
};

enum { BLOCK_EXAMPLES_MAX = 3 };

/* The blocks in use that have one size and one class. */
struct block_group {
	uint64_t size;		 /* that the program may use */
	struct cxx_class *class; /* NULL without a vtable */
	uint64_t count;
	uint64_t examples[BLOCK_EXAMPLES_MAX];
	struct block_group *next; /* with the same size */
};

/* A zeroed one is empty. */
struct memory_use {
	uint64_t resident; /* in a plain core, what the core holds */
	uint64_t swapped;  /* the parts count this too */
	bool is_of_process;
	uint64_t parts[MEMORY_PARTS];
	uint64_t stack_count, spare_stack_count;
	ARRAY(struct block_group) blocks;
};

bool memory_use_find(struct memory_use *use, struct address_map *map,
		     struct error *err);

const char *memory_part_name(enum memory_part part);
