/*
 * SIGHUP and SIGTERM, on which GDB detaches and quits. They end the window, and
 * GDB gets them once the command has put everything back.
 */
#pragma once

#include <stdbool.h>

/* The calls do not nest: a second quit_defer does nothing. */
void quit_defer(void);

/* Give GDB its handlers back, and the signal if one has come. */
void quit_allow(void);

bool quit_is_pending(void);
