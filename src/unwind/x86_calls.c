#include "unwind/x86_calls.h"

enum { LINKS_CHECKED = 8 };

enum call_kind {
	CALL_UNKNOWN, /* through a register, or no call at all */
	CALL_TO_GAP,
	CALL_TO_FUNCTION,
};

static enum call_kind call_before(struct site_cache *sites, uint64_t pc,
				  uint64_t *function)
{
	uint8_t code[6];

	if (!target_read_code(sites->target, pc - sizeof(code), code,
			      sizeof(code)))
		return CALL_UNKNOWN;
	if (code[0] == 0xff && code[1] == 0x15) /* through the GOT */
		return CALL_TO_GAP;
	if (code[1] != 0xe8)
		return CALL_UNKNOWN;
	*function = target_wrap(
		sites->target,
		pc + bytes_sign_extend(bytes_load(code + 2, 4, false), 4));

	const struct site *callee = site_get(sites, *function, true);

	if (!callee || !callee->module)
		return CALL_UNKNOWN;
	/* The entries of a PLT share one FDE, and have no symbols. */
	return callee->has_cfi && callee->function == *function
		       ? CALL_TO_FUNCTION
		       : CALL_TO_GAP;
}

bool calls_enter_gap(struct site_cache *sites, const struct site *site)
{
	uint64_t function;

	return site->has_cfi &&
	       call_before(sites, site->pc, &function) == CALL_TO_GAP;
}

bool calls_agree(struct site_cache *sites, const struct frame *frames,
		 size_t count)
{
	for (size_t i = 0; i + 1 < count && i < LINKS_CHECKED; i++) {
		const struct site *callee = frames[i].site;
		const struct site *caller = frames[i + 1].site;
		uint64_t function = 0;
		enum call_kind kind = call_before(sites, caller->pc, &function);

		if (caller->rules.signal_frame || !callee->has_cfi)
			break;
		if (kind == CALL_TO_GAP && callee->module == caller->module &&
		    callee->module->is_program)
			return false;

		/*
		 * Any function fits a frame that was found through fp, so check
		 * the callee. Do so only here, since a tail call fails this
		 * too.
		 */
		if (i == 0 &&
		    callee->rules.cfa.reg != sites->target->arch->sp &&
		    kind == CALL_TO_FUNCTION && function != callee->function)
			return false;
	}
	return true;
}

uint64_t calls_frame_size(struct site_cache *sites, const struct site *site)
{
	uint8_t code[28];

	if (!sites->target->arch->has_x86_calls ||
	    !target_read_code(sites->target, site->function, code,
			      sizeof(code)))
		return 0;
	/* The prologue's `sub $N, %rsp` has an N of one byte or of four. */
	for (size_t i = 0; i + 6 <= sizeof(code); i++)
		if ((code[i] == 0x83 || code[i] == 0x81) && code[i + 1] == 0xec)
			return MAX(0,
				   bytes_sign_extend(
					   bytes_load(code + i + 2, 4, false),
					   code[i] == 0x83 ? 1 : 4));
	return 0;
}
