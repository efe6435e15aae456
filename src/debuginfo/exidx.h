/* The .ARM.exidx unwind tables, which ARM libraries have for .eh_frame. */
#pragma once

#include "debuginfo/cfi.h"

struct image;

/* The rules for the body of the function at ADDRESS. */
bool exidx_row(struct image *image, uint64_t address, struct cfi_row *out);
