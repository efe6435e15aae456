/* The data of a target that cannot list it: the pages that pointers lead to. */
#pragma once

#include "inferior/target.h"

/* BYTES are the TARGET_BLOCK_SIZE at ADDRESS. */
typedef bool page_visit(void *context, uint64_t address, const uint8_t *bytes,
			struct error *err);

/* Start from the registers and the modules' data. */
bool follow_pointers_pages(struct target *target, page_visit *visit,
			   void *context, struct error *err);
