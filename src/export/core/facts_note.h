/* The note in which an exported core keeps what only a live process has. */
#pragma once

#include "export/core/notes.h"

/*
 * See inferior/live/process_facts.h. The target is a process that is stopped.
 */
void facts_note_add(struct notes *notes);
