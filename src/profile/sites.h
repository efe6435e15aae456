/* The unwinder's sites as a profile's frames. */
#pragma once

#include "profile/profile.h"
#include "unwind/site.h"

/* A zeroed one is empty. Release LIST with array_fini. */
struct profile_frames {
	ARRAY(const struct profile_frame *) list;
};

/* Append the frames of SITE, innermost first. False means no memory. */
bool profile_frames_of_site(struct profile *profile, struct site *site,
			    struct profile_frames *out);
