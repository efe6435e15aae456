/*
 * The packets that Intel PT would write of a path in user mode. Its clock
 * counts instructions. It exists only in a build with libipt.
 */
#pragma once

#include "base/text.h"
#include "perf/pt/branch.h"
#include "perf/pt/pt_config.h"

enum {
	ENCODER_RETURNS = 64 /* as the CPU remembers */
};

/* It must stay where it is from encoder_init to encoder_fini. */
struct encoder {
	struct pt_terms terms;
	struct text *out;
	uint64_t instructions;

	struct pt_encoder *packets;
	uint8_t packet[32];
	uint64_t expected; /* the next address; 0 while in the kernel */
	uint64_t last_ip;
	uint64_t bits; /* of branches, still to be written */
	unsigned bit_count;
	uint64_t returns[ENCODER_RETURNS];
	unsigned return_count;
	size_t next_psb;
};

/* False means no memory. Later lack of it shows in OUT. */
bool encoder_init(struct encoder *encoder, const struct pt_terms *terms,
		  struct text *out);

/* End the trace. */
void encoder_fini(struct encoder *encoder);

/* BRANCH at PC has run and led to NEXT. A call will return to LINK. */
void encoder_add(struct encoder *encoder, uint64_t pc, struct branch branch,
		 uint64_t next, uint64_t link);

static inline uint64_t encoder_time(const struct encoder *encoder)
{
	return encoder->instructions + 1;
}
