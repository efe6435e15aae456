/* Commands on a fake server that an input has chosen and damaged. */
#pragma once

#include "../unit/support/fake_server.h"

/*
 * The input begins with a byte each for the ABI, the build, the kind of target
 * and which of the COUNT LINES to run. Edits of 8 bytes follow. In a line, `@`
 * stands for the address of something.
 */
void scene_play(const uint8_t *data, size_t size, const char *const *lines,
		size_t count);

/* What holds for whatever a command gives: it is inert, and JSON is whole. */
void scene_check(const char *line, bool ok, const struct text *answer,
		 const struct error *err);
