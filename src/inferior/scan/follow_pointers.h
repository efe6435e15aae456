/* Finds a target's data by following pointers, if it cannot list its pages. */
#pragma once

#include "inferior/target.h"

/* BYTES holds the TARGET_BLOCK_SIZE bytes at ADDRESS. */
typedef bool page_visit(void *context, uint64_t address, const uint8_t *bytes,
			struct error *err);

/* Visit the pages that the registers and the modules' data lead to. */
bool follow_pointers_pages(struct target *target, page_visit *visit,
			   void *context, struct error *err);
