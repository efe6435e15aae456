#include "unwind/fallback_rules.h"

enum { PROLOGUE_MAX = 256 };

static struct cfi_rule saved_at(int64_t offset)
{
	return (struct cfi_rule){ .kind = CFI_AT_OFFSET, .offset = offset };
}

static struct cfi_rule above(unsigned reg, int64_t offset)
{
	return (struct cfi_rule){ CFI_IS_REGISTER, reg, offset, NULL };
}

static bool read_instruction(struct target *target, uint64_t address,
			     uint32_t *out)
{
	uint8_t bytes[4];

	if (!target_read_code(target, address, bytes, sizeof(bytes)))
		return false;
	*out = bytes_load(bytes, sizeof(bytes),
			  target->big_endian &&
				  target->arch->code_follows_byte_order);
	return true;
}

static void set_signal_rules(const struct target *target,
			     const struct signal_frame *frame,
			     struct cfi_row *rules)
{
	/* A 32-bit value in a 64-bit slot. */
	int64_t skip = target->big_endian
			       ? frame->slot_size - target->arch->word_size
			       : 0;

	*rules = (struct cfi_row){ .cfa = above(target->arch->sp, 0),
				   .return_column = REG_PC,
				   .signal_frame = true };
	for (size_t i = 0; i < frame->slots.count; i++)
		if (frame->slots.regs[i] < REGS_GENERAL)
			rules->regs[frame->slots.regs[i]] =
				saved_at(frame->regs_at +
					 (int64_t)i * frame->slot_size + skip);
	rules->regs[REG_PC] = saved_at(frame->pc_at + skip);
}

/* Big-endian ARM has had instructions in both byte orders. */
static bool is_code_of(const struct signal_frame *frame, const uint32_t *code)
{
	return (code[0] == frame->code[0] && code[1] == frame->code[1]) ||
	       (code[0] == __builtin_bswap32(frame->code[0]) &&
		code[1] == __builtin_bswap32(frame->code[1]));
}

bool guess_signal_frame(struct target *target, struct site *site)
{
	uint32_t code[2];

	if (!read_instruction(target, site->pc, &code[0]) ||
	    !read_instruction(target, site->pc + 4, &code[1]))
		return false;
	for (const struct signal_frame *frame = target->arch->signal_frames;
	     frame->slot_size; frame++)
		if (is_code_of(frame, code)) {
			set_signal_rules(target, frame, &site->rules);
			return true;
		}
	return false;
}

static bool has_no_frame(const struct site_cache *cache,
			 const struct site *site)
{
	if (!site->exact)
		return false;
	for (size_t i = 0; i < COUNT_OF(cache->frameless); i++)
		if (cache->frameless[i] &&
		    site_is_in(site, cache->frameless[i]))
			return true;

	/* A call through a bad pointer, or a function's first instruction. */
	return !site->module || site->pc == site->symbol.address;
}

/* The rules before a function has touched the stack. */
static void assume_entry(const struct arch *arch, struct cfi_row *rules)
{
	bool pushed = arch->link == REG_NONE;

	rules->cfa = above(arch->sp, pushed ? arch->word_size : 0);
	if (pushed)
		rules->regs[rules->return_column] = saved_at(-arch->word_size);
}

static void apply_effect(const struct arch *arch, struct stack_effect effect,
			 struct cfi_row *rules)
{
	uint64_t wanted = arch->preserved | reg_bit(arch->link);

	rules->cfa.offset -= effect.sp_change;
	for (unsigned reg = 0; reg < REGS_GENERAL; reg++) {
		if (!(effect.saved & reg_bit(reg)))
			continue;
		/* Only the first store saves the caller's value. */
		if ((wanted & reg_bit(reg)) && !rules->regs[reg].kind)
			rules->regs[reg] =
				saved_at(effect.saved_at - rules->cfa.offset);
		effect.saved_at += arch->word_size;
	}
}

/* Follow the function from its start to the pc, or to its first epilogue. */
static bool read_prologue(struct target *target, struct site *site)
{
	const struct arch *arch = target->arch;
	struct cfi_row rules = site->rules;
	uint64_t start = site->symbol.address;

	if (!arch->decode_prologue || !site->symbol.name ||
	    (arch->has_thumb && !site->symbol.thumb))
		return false;
	assume_entry(arch, &rules);
	for (uint64_t at = start; at < site->pc && at - start < PROLOGUE_MAX;) {
		struct stack_effect effect = { 0 };
		uint32_t code;

		if (!read_instruction(target, at, &code))
			return false;
		at += arch->decode_prologue(arch, code, &effect);
		if (effect.sp_change > 0)
			break;
		apply_effect(arch, effect, &rules);
	}
	site->rules = rules;
	return true;
}

static void assume_frame_pointer(const struct arch *arch, struct cfi_row *rules)
{
	/* We cannot tell where the function saved the other registers. */
	for (unsigned reg = 0; reg < REGS_GENERAL; reg++)
		if (arch->preserved & reg_bit(reg))
			rules->regs[reg].kind = CFI_UNDEFINED;
	rules->cfa = above(arch->fp, arch->frame.cfa_from_fp);
	rules->regs[arch->fp] = saved_at(arch->frame.fp_from_cfa);
	rules->regs[rules->return_column] =
		saved_at(arch->frame.return_from_cfa);
}

void guess_rules(const struct site_cache *cache, struct site *site)
{
	struct target *target = cache->target;
	const struct arch *arch = target->arch;

	site->rules =
		(struct cfi_row){ .return_column = arch_return_column(arch) };
	site->guessed = !has_no_frame(cache, site);
	if (!site->guessed)
		assume_entry(arch, &site->rules);
	else if (!read_prologue(target, site) && arch->frame.return_from_cfa)
		assume_frame_pointer(arch, &site->rules);
}
