/* Testing our own seccomp filter in a child process, which it may kill. */
#pragma once

#include <stdbool.h>

/*
 * Whether ATTEMPT survives in a child process, and returns true there. The
 * program gets no SIGCHLD from it. If there is no filter, just return true.
 */
bool seccomp_trial(bool (*attempt)(void));
