/*
 * decode FILE ROUNDS: the least seconds that a saved trace takes in a bare loop
 * over libipt's block decoder, and in all of pmu_trace's decoding. Each is
 * followed by the instructions that it saw.
 */
#include "base/clock.h"
#include "config.h"
#include "perf/pt/call_tree.h"
#include "perf/pt/decoder.h"
#include "perf/pt/trace_file.h"

#include <inttypes.h>
#include <stdio.h>

static struct capture capture;
static struct code code;
static struct warnings warnings;
static struct error err;

#ifdef HAVE_LIBIPT
#include <intel-pt.h>

static uint64_t decode_bare(void)
{
	const struct text *bytes = &capture.streams.list.items->bytes;
	struct pt_config config;
	uint64_t instructions = 0;

	pt_config_init(&config);
	config.begin = (uint8_t *)bytes->data;
	config.end = config.begin + bytes->length;

	struct pt_block_decoder *decoder = pt_blk_alloc_decoder(&config);

	pt_blk_set_image(decoder, code.image);
	for (int status = pt_blk_sync_forward(decoder); status >= 0;) {
		struct pt_event event;
		struct pt_block block;

		block.ninsn = 0;
		status = status & pts_event_pending
				 ? pt_blk_event(decoder, &event, sizeof(event))
				 : pt_blk_next(decoder, &block, sizeof(block));
		instructions += block.ninsn;
	}
	pt_blk_free_decoder(decoder);
	return instructions;
}
#else
static uint64_t decode_bare(void)
{
	return 0;
}
#endif

static uint64_t decode_whole(void)
{
	CLEANUP(flow_fini) struct flow flow = { 0 };
	uint64_t instructions = 0;

	if (!decoder_run(&flow, &capture, &code, &warnings, &err) ||
	    !call_tree_build(&flow, &capture, &code.functions, &warnings, &err))
		return 0;
	array_each (slice, &flow.slices)
		instructions += slice->coroutine ? slice->instructions : 0;
	return instructions;
}

int main(int argc, char **argv)
{
	uint64_t (*const ways[])(void) = { decode_bare, decode_whole };
	uint64_t least[] = { UINT64_MAX, UINT64_MAX };
	uint64_t counts[2] = { 0 };

	if (argc != 3 ||
	    !trace_file_read(&capture, argv[1], NULL, &warnings, &err) ||
	    !code_init(&code, capture.target, &err)) {
		fprintf(stderr, "usage: decode FILE ROUNDS\n%s\n", err.text);
		return 2;
	}
	for (long left = 2 * strtol(argv[2], NULL, 10); left-- > 0;) {
		uint64_t start = clock_now();

		counts[left % 2] = ways[left % 2]();

		uint64_t took = clock_now() - start;

		if (took < least[left % 2])
			least[left % 2] = took;
	}
	for (size_t i = 0; i < COUNT_OF(ways); i++)
		printf("%f %" PRIu64 "\n", (double)least[i] / 1e9, counts[i]);
	return 0;
}
