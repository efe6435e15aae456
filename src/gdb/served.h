/* A remote target that is our own proxy, `stplugin serve`. */
#pragma once

#include "commands/args.h"
#include "inferior/target.h"

/*
 * If it is one, set TARGET->is_served and fill in its OS threads. If it runs on
 * this machine, also open its process, which sets TARGET->memory.
 */
bool gdb_served_attach(struct target *target, struct error *err);

/* The id of the thread that the coroutine at ADDRESS is, or 0 on failure. */
int gdb_served_thread(uint64_t address, struct error *err);

/* Connect GDB to process PID through the proxy, which gets these OPTIONS. */
bool gdb_served_connect(int pid, const struct args *options, struct error *err);
