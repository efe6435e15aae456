#include "export/profile/sites.h"

struct profile_frame profile_frame_at(const struct site *site,
				      const struct source_place *place)
{
	const struct module *module = site->module;

	return (struct profile_frame){
		.pc = site->pc,
		.function = place->function,
		.file = place->file,
		.module = module ? module->path : NULL,
		.offset = module ? site->pc - module->bias : 0,
		.line = place->line,
		.inlined = place->inlined,
		.signal = site->rules.signal_frame,
	};
}

bool profile_frames_add(struct profile *profile, struct profile_frame frame,
			struct profile_frames *out)
{
	const struct profile_frame *kept = profile_intern(profile, &frame);

	/* NOLINTNEXTLINE(bugprone-sizeof-expression) */
	return kept && array_add(&out->list, kept);
}

bool profile_frames_of_site(struct profile *profile, struct site *site,
			    struct profile_frames *out)
{
	const struct source_places *places = site_places(site);

	if (!places)
		return false;
	array_each (place, &places->list)
		if (!profile_frames_add(profile, profile_frame_at(site, place),
					out))
			return false;
	return true;
}
