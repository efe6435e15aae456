/*
 * The packet with which the plugin finds that its target is `stplugin serve`.
 *
 * Alone, it gets `PID;SYSTEM`, and `;TID,KNOWN,VALUE...` with the real
 * registers of each OS thread. With `:ADDRESS`, it gets the thread id of that
 * coroutine, which is then listed. All numbers are in hex.
 */
#pragma once

#include "base/text.h"

#define SERVED_PACKET "qStplugin"

/* Add a word that is the same for processes that see the same process ids. */
void served_write_system(struct text *out);
