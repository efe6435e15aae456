/* Finding out what our own seccomp filter would do, at a child's expense. */
#pragma once

#include <stdbool.h>

/*
 * Whether ATTEMPT survives in a child process, and returns true there. The
 * program hears nothing of that child. Without a filter, it is not tried.
 */
bool seccomp_trial(bool (*attempt)(void));
