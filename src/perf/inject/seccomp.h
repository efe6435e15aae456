/* A seccomp filter may kill a program for a system call that we add. */
#pragma once

#include "base/error.h"

/*
 * Fail, with the reason, unless thread TID is shown to survive loading the
 * agent. A thread that it starts has the same filters.
 */
bool seccomp_check_thread(int tid, struct error *err);

/* The same of our own thread, and of counting from outside. */
bool seccomp_check_self(struct error *err);
