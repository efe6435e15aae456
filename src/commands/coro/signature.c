#include "commands/coro/signature.h"

#include "diagnose/user_frame.h"

#include <stdio.h>

/* FNV-1a, with the NUL. */
static uint64_t add(uint64_t hash, const char *string)
{
	do
		hash = (hash ^ (uint8_t)*string) * 0x100000001b3;
	while (*string++);
	return hash;
}

/*
 * System libraries differ between machines, so a run of frames in them is
 * hashed as one empty string.
 */
static uint64_t add_site(uint64_t hash, const struct site *site,
			 bool *in_system)
{
	bool was_in_system = *in_system;
	char offset[24];

	*in_system = user_frame_is_system(site) &&
		     !runtime_owns_function(site->symbol.name);
	if (*in_system || !site->module)
		return was_in_system ? hash : add(hash, "");

	/* A thread may stop anywhere in its innermost function. */
	snprintf(offset, sizeof(offset), "%" PRIx64,
		 (site->exact && site->function ? site->function : site->pc) -
			 site->module->bias);
	return add(hash, offset);
}

void signature_of(struct snapshot *snapshot, const struct coro *coro,
		  char out[SIGNATURE_SIZE])
{
	uint64_t hash =
		add(0xcbf29ce484222325, coro_state_name(coro->state) ?: "");
	const struct site *start = snapshot_site(snapshot, coro->start, true);
	bool in_system = false;

	for (size_t i = 0; i < coro->stack->depth; i++)
		hash = add_site(hash, coro->stack->sites[i], &in_system);
	if (start)
		hash = add_site(hash, start, &in_system);
	snprintf(out, SIGNATURE_SIZE, "%016" PRIx64, hash);
}
