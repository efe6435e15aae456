#include "profile/sites.h"

bool profile_frames_of_site(struct profile *profile, struct site *site,
			    struct profile_frames *out)
{
	const struct source_places *places = site_places(site);
	const struct module *module = site->module;

	if (!places)
		return false;
	array_each (place, &places->list) {
		struct profile_frame frame = {
			.pc = site->pc,
			.function = place->function,
			.file = place->file,
			.module = module ? module->path : NULL,
			.offset = module ? site->pc - module->bias : 0,
			.line = place->line,
			.inlined = place->inlined,
			.signal = site->rules.signal_frame,
		};
		const struct profile_frame *kept =
			profile_intern(profile, &frame);

		/* NOLINTNEXTLINE(bugprone-sizeof-expression) */
		if (!kept || !array_add(&out->list, kept))
			return false;
	}
	return true;
}
