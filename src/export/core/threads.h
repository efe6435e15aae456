/* Parked coroutines as the threads of a core. */
#pragma once

#include "export/core/core_export.h"
#include "export/core/notes.h"

/*
 * Add our marker note, and then a thread for each parked coroutine in CHOSEN.
 * Set all of OUT except BYTES.
 */
bool threads_add(struct notes *notes, const struct selection *chosen,
		 struct core_export *out, struct error *err);
