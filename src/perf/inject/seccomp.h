/*
 * Checking that a seccomp filter will not kill a program for our system calls.
 */
#pragma once

#include "base/error.h"

/*
 * Fail unless thread TID is known to survive loading the agent. That covers the
 * helper thread too, which inherits TID's filters.
 */
bool seccomp_check_thread(int tid, struct error *err);

/* Fail unless our own thread would survive counting from outside. */
bool seccomp_check_self(struct error *err);
