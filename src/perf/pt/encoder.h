/*
 * Writes the packets that Intel PT would write for a path in user mode. Its
 * clock counts instructions. It exists only in a build with libipt.
 */
#pragma once

#include "base/text.h"
#include "perf/pt/branch.h"
#include "perf/pt/pt_config.h"

enum {
	/* return addresses, as many as the CPU remembers */
	ENCODER_RETURNS = 64
};

/* It must not move in memory between encoder_init and encoder_fini. */
struct encoder {
	struct pt_terms terms;
	struct text *out;
	uint64_t instructions;

	struct pt_encoder *packets;
	uint8_t packet[32];
	uint64_t expected; /* the next address; 0 while in the kernel */
	uint64_t last_ip;
	uint64_t bits; /* taken or not, for branches not yet written */
	unsigned bit_count;
	uint64_t returns[ENCODER_RETURNS];
	unsigned return_count;
	size_t next_psb;
};

/* The packets are added to OUT. */
bool encoder_init(struct encoder *encoder, const struct pt_terms *terms,
		  struct text *out, struct error *err);

/* End the trace. */
void encoder_fini(struct encoder *encoder);

/* BRANCH at PC has run and led to NEXT. A call will return to LINK. */
void encoder_add(struct encoder *encoder, uint64_t pc, struct branch branch,
		 uint64_t next, uint64_t link);

static inline uint64_t encoder_time(const struct encoder *encoder)
{
	return encoder->instructions + 1;
}
