/* Parked coroutines as the threads of a core. */
#pragma once

#include "export/core/core_export.h"
#include "export/core/notes.h"

/* End the real NOTES with our mark and those threads. Fills OUT but BYTES. */
bool threads_add(struct notes *notes, const struct selection *chosen,
		 struct core_export *out, struct error *err);
