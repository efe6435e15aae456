#include "config.h"
#include "perf/pt/branch.h"
#include "perf/pt/call_tree.h"
#include "perf/pt/decoder.h"
#include "perf/pt/slice_owners.h"
#include "perf/pt/trace_file.h"
#include "stored.h"
#include "unit.h"

static struct branch classify(const char *bytes)
{
	uint8_t code[BRANCH_BYTES + 1] = { 0 };

	strcpy((char *)code, bytes);
	return branch_classify(code);
}

TEST(branches_are_known_behind_their_prefixes)
{
	CU_ASSERT_EQUAL(classify("\x3e\x0f\x84").size, 7);
	CU_ASSERT_EQUAL(classify("\xf3\xc3").kind, BRANCH_RETURN);
	CU_ASSERT_EQUAL(classify("\x41\xff\xd4").kind, BRANCH_CALL);
	CU_ASSERT(classify("\xf2\xff\x25").indirect);
	CU_ASSERT_EQUAL(classify("\xff\xc0").kind, BRANCH_NONE);
	CU_ASSERT_EQUAL(classify("\xf3\x0f\x1e\xfa").kind, BRANCH_NONE);
}

/* Switch N is at time 10 N and leads to coroutine N, but for that LOST. */
static void check_names(const struct timestamp stamps[2], uint64_t lost,
			const char *expected)
{
	CLEANUP(aux_streams_fini) struct aux_streams streams = { 0 };
	CLEANUP(flow_fini) struct flow flow = { 0 };
	struct aux_stream *stream = aux_streams_add(&streams, 1);

	for (uint64_t n = 1; n <= 9; n++)
		REQUIRE(n == lost ||
			array_add(&stream->marks,
				  (struct switch_mark){ 10 * n, n, n }));
	while (flow.slices.count < strlen(expected))
		REQUIRE(array_add(&flow.slices, (struct slice){ 0 }));
	slice_owners_find(&flow, 0, stream, stamps, 2);
	array_each (slice, &flow.slices)
		CU_ASSERT_EQUAL(slice->coroutine, (uint64_t)*expected++ - '0');
}

TEST(slices_are_named_from_a_timestamp_on)
{
	check_names((struct timestamp[]){ { 0, 25 }, { 3, 55 } }, 0, "234567");
}

TEST(slices_between_timestamps_that_disagree_stay_unknown)
{
	check_names((struct timestamp[]){ { 0, 25 }, { 3, 65 } }, 0, "000078");
}

TEST(a_lost_mark_costs_one_name)
{
	check_names((struct timestamp[]){ { 0, 25 }, { 3, 55 } }, 3, "204567");
}

#ifdef HAVE_LIBIPT
struct decoded {
	struct warnings warnings;
	struct capture capture;
	struct code code;
	struct flow flow;
};

static void decoded_fini(struct decoded *all)
{
	flow_fini(&all->flow);
	code_fini(&all->code);
	capture_fini(&all->capture);
	warnings_fini(&all->warnings);
}

static bool decode(struct decoded *all, const void *bytes, size_t size)
{
	struct error err;

	return trace_file_parse(&all->capture, bytes, size, NULL,
				&all->warnings, &err) &&
	       code_init(&all->code, all->capture.target, &err) &&
	       decoder_run(&all->flow, &all->capture, &all->code,
			   &all->warnings, &err) &&
	       call_tree_build(&all->flow, &all->capture, &all->code.functions,
			       &all->warnings, &err);
}

/* Counted from the program in the sample's header. Its nop leads to pong. */
TEST(version_1_of_a_saved_trace_is_read)
{
	CLEANUP(decoded_fini) struct decoded all = { 0 };
	AUTO_TEXT struct text file = { 0 };
	AUTO_TEXT struct text found = { 0 };

	stored_load("trace-1.hex", &file);
	REQUIRE(decode(&all, file.data, file.length));
	array_each (slice, &all.flow.slices) {
		flow_write_coroutine(slice, &found);
		for (size_t i = 0; i < slice->call_count; i++) {
			struct call *call =
				&all.flow.calls.items[slice->first_call + i];

			text_printf(&found, " %u:%s=%d", call->depth,
				    call->function->name,
				    (int)call->instructions);
		}
		text_add(&found, "\n");
	}
	CU_ASSERT_STRING_EQUAL(text_string(&found),
			       "0x1000 main 0:ping=12 1:work=8 1:swap=1\n"
			       "0x2000 pong 0:pong=3 1:swap=1\n"
			       "0x1000 main 0:ping=10 1:work=8 0:pong=0\n");
	CU_ASSERT_EQUAL(all.warnings.messages.count, 0);
}

/* The packets have only 56 bits of the time, and the marks have all 64. */
TEST(coroutines_are_named_however_long_the_machine_has_been_up)
{
	CLEANUP(decoded_fini) struct decoded all = { 0 };
	AUTO_TEXT struct text file = { 0 };
	struct error err;

	stored_load("trace-1.hex", &file);
	REQUIRE(decode(&all, file.data, file.length));
	flow_fini(&all.flow);
	all.flow = (struct flow){ 0 };

	array_each (mark, &all.capture.streams.list.items->marks)
		mark->time += UINT64_C(3) << 56;
	REQUIRE(decoder_run(&all.flow, &all.capture, &all.code, &all.warnings,
			    &err));
	REQUIRE(all.flow.slices.count == 3);
	CU_ASSERT_EQUAL(all.flow.slices.items[0].coroutine, 0x1000);
	CU_ASSERT_EQUAL(all.flow.slices.items[1].coroutine, 0x2000);
}

TEST(no_change_to_a_saved_trace_goes_unnoticed)
{
	AUTO_TEXT struct text file = { 0 };

	stored_load("trace-1.hex", &file);
	for (size_t at = 0; at < file.length; at++) {
		CLEANUP(decoded_fini) struct decoded changed = { 0 };
		CLEANUP(decoded_fini) struct decoded cut = { 0 };
		uint8_t *byte = (uint8_t *)file.data + at;
		uint8_t flip = 1 + unit_random() % UINT8_MAX;

		CU_ASSERT(!decode(&cut, file.data, at) ||
			  cut.warnings.incomplete);
		*byte ^= flip;
		CU_ASSERT(!decode(&changed, file.data, file.length) ||
			  changed.warnings.incomplete);
		*byte ^= flip;
	}
}
#endif
