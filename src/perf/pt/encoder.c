#include "perf/pt/encoder.h"

#include "config.h"

#ifdef HAVE_LIBIPT
#include <intel-pt.h>

enum {
	SHORT_TNT_BITS = 6,
	PSB_PERIOD_LEAST = 2048,
	INSTRUCTIONS_PER_MTC = 64,
};

bool encoder_init(struct encoder *encoder, const struct pt_terms *terms,
		  struct text *out, struct error *err)
{
	struct pt_config config;

	*encoder = (struct encoder){ .terms = *terms, .out = out };
	pt_config_init(&config);
	config.begin = encoder->packet;
	config.end = encoder->packet + sizeof(encoder->packet);
	encoder->packets = pt_alloc_encoder(&config);
	return encoder->packets || error_no_memory(err);
}

static void put(struct encoder *encoder, struct pt_packet packet)
{
	pt_enc_sync_set(encoder->packets, 0);

	int size = pt_enc_next(encoder->packets, &packet);

	if (size > 0)
		text_add_bytes(encoder->out, encoder->packet, size);
	else
		encoder->out->failed = true;
}

static void put_cycles(struct encoder *encoder)
{
	if (encoder->terms.cyc)
		put(encoder,
		    (struct pt_packet){ ppt_cyc, .payload.cyc = { 1 } });
}

static void flush_bits(struct encoder *encoder)
{
	if (!encoder->bit_count)
		return;
	put_cycles(encoder);
	put(encoder,
	    (struct pt_packet){ ppt_tnt_8, .payload.tnt = { encoder->bit_count,
							    encoder->bits } });
	encoder->bits = encoder->bit_count = 0;
}

static void put_bit(struct encoder *encoder, bool taken)
{
	encoder->bits = encoder->bits << 1 | taken;
	if (++encoder->bit_count == SHORT_TNT_BITS)
		flush_bits(encoder);
}

/* Write only the bytes that differ from the last IP. 0 is a suppressed IP. */
static void put_ip(struct encoder *encoder, enum pt_packet_type type,
		   uint64_t ip)
{
	uint64_t change = ip ^ encoder->last_ip;
	enum pt_ip_compression form = !ip		? pt_ipc_suppressed
				      : !(change >> 16) ? pt_ipc_update_16
				      : !(change >> 32) ? pt_ipc_update_32
				      : !(ip >> 47)	? pt_ipc_sext_48
							: pt_ipc_full;

	flush_bits(encoder);
	if (type != ppt_fup)
		put_cycles(encoder);
	put(encoder, (struct pt_packet){ type, .payload.ip = { form, ip } });
	encoder->last_ip = ip ?: encoder->last_ip;
}

static void put_psb(struct encoder *encoder)
{
	uint64_t time = encoder_time(encoder);

	flush_bits(encoder);
	encoder->next_psb = encoder->out->length +
			    (PSB_PERIOD_LEAST << encoder->terms.psb_period);
	encoder->last_ip = encoder->return_count = 0;
	put(encoder, (struct pt_packet){ .type = ppt_psb });
	put(encoder, (struct pt_packet){ ppt_tsc, .payload.tsc = { time } });
	if (encoder->terms.mtc)
		put(encoder,
		    (struct pt_packet){
			    ppt_tma,
			    .payload.tma = { time / INSTRUCTIONS_PER_MTC,
					     0 } });
	put(encoder, (struct pt_packet){ ppt_cbr, .payload.cbr = { 1 } });
	put(encoder,
	    (struct pt_packet){
		    ppt_mode,
		    .payload.mode = { pt_mol_exec, .bits.exec.csl = 1 } });
	if (encoder->expected)
		put_ip(encoder, ppt_fup, encoder->expected);
	put(encoder, (struct pt_packet){ .type = ppt_psbend });
}

/* Leave user mode, as at an interrupt. */
static void leave_user_mode(struct encoder *encoder)
{
	if (!encoder->expected)
		return;
	put_ip(encoder, ppt_fup, encoder->expected);
	put_ip(encoder, ppt_tip_pgd, 0);
	encoder->expected = 0;
}

void encoder_fini(struct encoder *encoder)
{
	leave_user_mode(encoder);
	pt_free_encoder(encoder->packets);
}

static void push_return(struct encoder *encoder, uint64_t link)
{
	if (encoder->return_count == ENCODER_RETURNS)
		memmove(encoder->returns, encoder->returns + 1,
			--encoder->return_count * sizeof(link));
	encoder->returns[encoder->return_count++] = link;
}

/*
 * Whether a return to LINK can be compressed. After a return that does not
 * match, decoders disagree on the stack of calls, so forget all of it.
 */
static bool pop_return(struct encoder *encoder, uint64_t link)
{
	if (!encoder->terms.noretcomp && encoder->return_count &&
	    encoder->returns[--encoder->return_count] == link)
		return true;
	encoder->return_count = 0;
	return false;
}

void encoder_add(struct encoder *encoder, uint64_t pc, struct branch branch,
		 uint64_t next, uint64_t link)
{
	if (pc != encoder->expected)
		leave_user_mode(encoder);
	if (encoder->out->length >= encoder->next_psb)
		put_psb(encoder);
	if (!encoder->expected)
		put_ip(encoder, ppt_tip_pge, pc);
	encoder->expected = branch.kind == BRANCH_SYSTEM_CALL ? 0 : next;

	/* A call to the next instruction only reads the program counter. */
	if (branch.kind == BRANCH_CALL && (branch.indirect || next != link))
		push_return(encoder, link);
	if (branch.kind == BRANCH_CONDITIONAL)
		put_bit(encoder, next != pc + branch.size);
	else if (branch.kind == BRANCH_RETURN && pop_return(encoder, next))
		put_bit(encoder, true);
	else if (branch.kind == BRANCH_SYSTEM_CALL)
		put_ip(encoder, ppt_tip_pgd, 0);
	else if (branch.kind != BRANCH_NONE && branch.indirect)
		put_ip(encoder, ppt_tip, next);

	if (++encoder->instructions % INSTRUCTIONS_PER_MTC ||
	    !encoder->terms.mtc)
		return;
	flush_bits(encoder);
	put(encoder,
	    (struct pt_packet){ ppt_mtc,
				.payload.mtc = { encoder->instructions /
						 INSTRUCTIONS_PER_MTC } });
}
#endif
