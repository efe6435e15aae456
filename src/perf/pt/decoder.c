#include "perf/pt/decoder.h"

#include "base/interrupt.h"
#include "config.h"
#include "perf/pt/slicer.h"

#ifdef HAVE_LIBIPT
#include <intel-pt.h>

static const char DAMAGE[] = "the packets do not fit the code";
static const char PSB[] = "\2\x82\2\x82\2\x82\2\x82\2\x82\2\x82\2\x82\2\x82";

enum {
	/* This many blocks that consume no packet mean an endless loop. */
	BLOCKS_PER_CHECK = 1 << 13,
	/* A budget of 64 blocks for each byte. A byte holds six branches. */
	CHECKS_MIN = 8,
	BYTES_PER_CHECK = 128,
	FULL = -pte_nomem,
};

struct decoder {
	struct slicer slicer;
	struct code *code;
	struct warnings *warnings;
	struct pt_config config;
	struct pt_block_decoder *blocks;

	uint64_t interrupted_at;  /* 0 after a system call */
	uint64_t verified_offset; /* just past the last PSB that was reached */
	uint64_t last_ip;	  /* of the last block */
	uint64_t checks_left; /* bounds the time by the size of the stream */
};

/* A TSC packet has only the low 56 bits. Take the rest from the marks. */
static uint64_t extend_tsc(const struct aux_stream *stream, uint64_t tsc)
{
	const uint64_t range = UINT64_C(1) << 56;

	array_each (mark, &stream->marks)
		if (mark->number && mark->time != UINT64_MAX) {
			uint64_t earliest =
				mark->time - MIN(mark->time, range / 2);

			return earliest + (tsc - earliest) % range;
		}
	return tsc;
}

static int take_event(struct decoder *decoder)
{
	struct slicer *slicer = &decoder->slicer;
	struct pt_event event;
	int status = pt_blk_event(decoder->blocks, &event, sizeof(event));

	if (status < 0)
		return status;

	/* The time is exact at a PSB, and before the first instruction. */
	if (event.has_tsc &&
	    (event.status_update || (!slicer->function && !slicer->has_time))) {
		slicer_set_time(slicer, extend_tsc(slicer->stream, event.tsc));
		pt_blk_get_offset(decoder->blocks, &decoder->verified_offset);
	}
	switch (event.type) {
	case ptev_overflow:
		return -pte_overflow;
	case ptev_disabled:
		decoder->interrupted_at = 0;
		return status;
	case ptev_async_disabled:
		decoder->interrupted_at = event.variant.async_disabled.at;
		return slicer_arrive(slicer, decoder->interrupted_at) ? status
								      : FULL;
	case ptev_enabled:
		if (event.variant.enabled.ip != decoder->interrupted_at)
			slicer->next_move = MOVE_REENTER;
		return status;
	default:
		return status;
	}
}

static int take_block(struct decoder *decoder)
{
	struct pt_block block;

	block.ninsn = 0;

	int status = pt_blk_next(decoder->blocks, &block, sizeof(block));

	/* A block that ends in an error has still run. */
	decoder->last_ip = block.ip;
	if (!block.ninsn)
		return status;
	if (!slicer_run(&decoder->slicer, block.ip, block.ninsn))
		return FULL;
	if (block.iclass == ptic_call)
		decoder->slicer.next_move = MOVE_CALL;
	else if (block.iclass == ptic_return)
		decoder->slicer.next_move = MOVE_RETURN;
	return status;
}

/*
 * Decode from the PSB at OFFSET until an error or the end; return that status.
 */
static int decode_from(struct decoder *decoder, uint64_t offset)
{
	int status = pt_blk_sync_set(decoder->blocks, offset);

	for (unsigned count = 1; status >= 0; count++) {
		uint64_t before = offset;

		if (!decoder->checks_left)
			return FULL;
		status = status & pts_event_pending ? take_event(decoder)
						    : take_block(decoder);
		if (count % BLOCKS_PER_CHECK)
			continue;
		decoder->checks_left--;
		pt_blk_get_offset(decoder->blocks, &offset);
		if (offset == before || interrupt_pending)
			return -pte_bad_query;
	}
	return status;
}

static size_t find_psb(const struct pt_config *config, size_t from)
{
	size_t size = config->end - config->begin;
	const uint8_t *psb = from < size ? memmem(config->begin + from,
						  size - from, PSB, strlen(PSB))
					 : NULL;

	return psb ? (size_t)(psb - config->begin) : size;
}

/* The last PSB, at FIRST or later, that decoding reached without an error. */
static size_t last_valid_psb(const struct decoder *decoder, size_t first)
{
	for (size_t next;
	     (next = find_psb(&decoder->config, first + strlen(PSB))) <
	     decoder->verified_offset;)
		first = next;
	return first;
}

/* Whether the bytes from the PSB at FROM to the PSB after REACHED all parse. */
static bool is_well_formed(const struct decoder *decoder, size_t from,
			   size_t reached)
{
	struct pt_config config = decoder->config;
	struct pt_packet packet;

	config.end = config.begin + find_psb(&config, MAX(reached, from + 1));

	struct pt_packet_decoder *packets = pt_pkt_alloc_decoder(&config);
	int status = packets ? pt_pkt_sync_set(packets, from) : -pte_nomem;

	while (status >= 0)
		status = pt_pkt_next(packets, &packet, sizeof(packet));
	pt_pkt_free_decoder(packets);
	return status == -pte_eos;
}

/* Why decoding stopped, or NULL if the packets are damaged or have ended. */
static const char *gap_cause(struct decoder *decoder, int status, size_t valid,
			     size_t reached)
{
	const struct module *module = target_module_at(
		decoder->code->functions.target, decoder->last_ip);

	if (status == -pte_overflow)
		return "the CPU's buffer overflowed";
	if (status == FULL)
		return "there is too much to decode";
	if (status != -pte_nomap || (module && module->image->elf))
		return NULL;
	if (!module)
		return is_well_formed(decoder, valid, reached)
			       ? "the code is in no known file"
			       : NULL;
	warnings_add_damage(decoder->warnings,
			    "%s has changed or gone; give a target that has it",
			    module->path);
	return "a file of code is missing";
}

/* Decode from the PSB at *AT to the next gap, and move past that. */
static bool decode_stretch(struct decoder *decoder, size_t *at)
{
	struct slicer *slicer = &decoder->slicer;
	uint64_t reached = decoder->verified_offset = *at;

	slicer_begin(slicer);

	int status = decode_from(decoder, *at);

	pt_blk_get_offset(decoder->blocks, &reached);

	size_t valid = last_valid_psb(decoder, *at);
	const char *cause = gap_cause(decoder, status, valid, reached);

	/* Damage is noticed late, so drop everything since the last PSB. */
	slicer_end(slicer, cause || status == -pte_eos);

	size_t lost_from = cause ? reached : valid;

	*at = find_psb(&decoder->config, status == -pte_eos || status == FULL
						 ? SIZE_MAX
						 : MAX(reached, *at + 1));
	return status == -pte_eos ||
	       (slicer_add_gap(slicer, cause ?: DAMAGE,
			       status == -pte_overflow ? 0 : *at - lost_from) &&
		status != FULL);
}

/* Decode the bytes in DECODER->config. False if decoding must stop for good. */
static bool decode_piece(struct decoder *decoder)
{
	size_t size = decoder->config.end - decoder->config.begin;
	size_t at = find_psb(&decoder->config, 0);
	size_t padding = 0;

	while (padding < at && !decoder->config.begin[padding])
		padding++;

	bool ok = padding == at || slicer_add_gap(&decoder->slicer, DAMAGE, at);

	while (ok && at < size && !interrupt_pending)
		ok = decode_stretch(decoder, &at);
	return ok;
}

static bool decode_stream(struct decoder *decoder,
			  const struct aux_stream *stream)
{
	struct slicer *slicer = &decoder->slicer;

	slicer->stream = stream;
	decoder->checks_left =
		CHECKS_MIN + stream->bytes.length / BYTES_PER_CHECK;

	bool ok = !stream->overwritten ||
		  slicer_add_gap(slicer, "the ring has wrapped",
				 stream->overwritten);

	for (size_t at = 0; ok && at < stream->bytes.length;
	     at += AUX_HISTORY_GAP_SIZE) {
		decoder->config.begin = (uint8_t *)stream->bytes.data + at;
		at += stream_bytes_before_gap(stream, at);
		decoder->config.end = (uint8_t *)stream->bytes.data + at;
		decoder->blocks = pt_blk_alloc_decoder(&decoder->config);
		ok = decoder->blocks &&
		     !pt_blk_set_image(decoder->blocks, decoder->code->image) &&
		     decode_piece(decoder) &&
		     (at == stream->bytes.length ||
		      slicer_add_gap(slicer, "packets were lost", 0));
		pt_blk_free_decoder(decoder->blocks);
	}
	return ok;
}

static void configure(struct pt_config *config, uint32_t cpu)
{
	pt_config_init(config);
	config->flags.variant.block.end_on_call = 1;
	config->flags.variant.block.end_on_jump = 1;
	if (!cpu)
		return;
	config->cpu = (struct pt_cpu){
		.vendor = pcv_intel,
		.family = (cpu >> 8 & 0xf) + (cpu >> 20 & 0xff),
		.model = (cpu >> 4 & 0xf) | (cpu >> 12 & 0xf0),
		.stepping = cpu & 0xf,
	};
	pt_cpu_errata(&config->errata, &config->cpu);
}

bool decoder_run(struct flow *flow, const struct capture *capture,
		 struct code *code, struct warnings *warnings,
		 struct error *err)
{
	struct decoder decoder = {
		.slicer = { flow, &code->functions,
			    .switch_function = functions_at(
				    &code->functions, capture->switch_at) },
		.code = code,
		.warnings = warnings,
	};

	if (!decoder.slicer.switch_function)
		return error_no_memory(err);
	if (decoder.slicer.switch_function->start != capture->switch_at)
		warnings_add_damage(warnings,
				    "the code of the switch is missing, so one "
				    "slice may include several coroutines");
	configure(&decoder.config, capture->cpu);
	array_each (stream, &capture->streams.list)
		if (!decode_stream(&decoder, stream))
			warnings_add_damage(
				warnings,
				"the trace of thread %d is too long to "
				"decode; take a shorter one",
				stream->tid);
	return interrupt_check(err);
}
#else
bool decoder_run(struct flow *flow, const struct capture *capture,
		 struct code *code, struct warnings *warnings,
		 struct error *err)
{
	(void)flow, (void)capture, (void)code, (void)warnings;
	return code_check_library(err);
}
#endif
