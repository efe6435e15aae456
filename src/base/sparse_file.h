/* Copying a sparse file to a descriptor of any kind. */
#pragma once

#include <stdbool.h>

/*
 * Write all of the regular file FROM to TO. Holes are kept if TO is at the end
 * of a regular file; otherwise zeros are written. A failure leaves errno set.
 */
bool sparse_copy(int from, int to);
