/* Sending a file that has holes to a descriptor of any kind. */
#pragma once

#include <stdbool.h>

/*
 * Write all of the regular file FROM to TO. Holes stay holes at the end of a
 * regular file, and become zeros elsewhere. A failure leaves errno set.
 */
bool sparse_copy(int from, int to);
