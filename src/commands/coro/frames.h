/* Frames and code addresses in an answer, as text and as data. */
#pragma once

#include "export/profile/sites.h"
#include "output/emit.h"
#include "unwind/stacks.h"

/* `0x5a5287 <st_poll+87>`, as GDB prints an address. */
void frames_write_address(const struct site *site, struct text *out);

/* `worker at server.c:40`, or the module and offset if it has no name. */
void frames_write_place(const struct site *site,
			const struct source_place *place, struct text *out);

/*
 * Write a numbered line for each frame. COUNT selects the innermost frames, or
 * the outermost if it is negative, or all if it is 0.
 */
void frames_write(const struct stack *stack, long count, const char *indent,
		  struct text *out);

/* The line that stands for the repeats of frames FIRST to LAST. */
void frames_write_repeats(size_t first, size_t last, size_t repeats,
			  struct text *out);

/* One frame as an object, or null if PLACE is NULL. */
void frames_emit_place(const char *key, const struct site *site,
		       const struct source_place *place, struct emitter *to);

/* These two emit the array "frames". */
void frames_emit(const struct stack *stack, long count, struct emitter *to);
void frames_emit_list(const struct profile_frame *const *frames, size_t count,
		      struct emitter *to);

/* Which of TOTAL frames COUNT selects. */
struct frame_range {
	size_t first, end;
};
struct frame_range frames_select(size_t total, long count);
