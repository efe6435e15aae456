/*
 * Deferring SIGHUP and SIGTERM, on which GDB detaches and quits. They end the
 * window early, and reach GDB only after the command has restored everything.
 */
#pragma once

#include <stdbool.h>

/* The calls do not nest: a second quit_defer does nothing. */
void quit_defer(void);

/* Restore GDB's handlers, and raise the deferred signal, if any. */
void quit_allow(void);

bool quit_is_pending(void);
