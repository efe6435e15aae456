/*
 * Directories such as /proc/PID/task and /proc/PID/fd, whose names are numbers.
 * The agent reads them too, so this does not call malloc.
 */
#pragma once

#include <stddef.h>

/*
 * Fill NUMBERS with the names in the directory PATH. Return how many there
 * are, which may be more than MOST, or -1.
 */
long proc_dir_list(const char *path, int *numbers, size_t most);
