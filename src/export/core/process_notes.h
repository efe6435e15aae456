/* The notes that the kernel would write for a process that we trace. */
#pragma once

#include "export/core/notes.h"

/* Add the notes about the process and its threads, except NT_FILE. */
bool process_notes_add(struct notes *notes, struct error *err);
