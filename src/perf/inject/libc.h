/* Finding glibc's modules and functions in a program. */
#pragma once

#include "inferior/target.h"

/* Whether MODULE is libc, or a library that was later merged into it. */
bool libc_is_part(const struct module *module);

/* Whether it is libc itself. The other parts may be unloaded with the agent. */
bool libc_is_main(const struct module *module);

/* Whether MODULE, which may be NULL, is the dynamic loader. */
bool libc_is_loader(const struct module *module);

/* The address of the function NAME that glibc exports, or 0. */
uint64_t libc_function(const struct target *target, const char *name);
