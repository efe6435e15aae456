/* Converts the unwinder's sites to a profile's frames. */
#pragma once

#include "export/profile/profile.h"
#include "unwind/site.h"

/* A zeroed one is empty. Release LIST with array_fini. */
struct profile_frames {
	ARRAY(const struct profile_frame *) list;
};

/* The result borrows its strings from SITE and PLACE. */
struct profile_frame profile_frame_at(const struct site *site,
				      const struct source_place *place);

/* Append FRAME, or those of SITE, innermost first. False means no memory. */
bool profile_frames_add(struct profile *profile, struct profile_frame frame,
			struct profile_frames *out);
bool profile_frames_of_site(struct profile *profile, struct site *site,
			    struct profile_frames *out);
