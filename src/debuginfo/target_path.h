/* A path that a target has chosen. */
#pragma once

#include <stdbool.h>

/*
 * Whether PATH leads nowhere, or to a file that only holds data: not a FIFO, a
 * device, or one of the kernel's, which pass for regular and act when read.
 */
bool path_is_harmless(const char *path);
