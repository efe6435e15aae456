#include "unit.h"

#include "base/bytes.h"
#include "export/profile/flame.h"
#include "export/profile/gzip.h"

#include <zlib.h>

#define AUTO_PROFILE CLEANUP(profile_fini)
#define ONE_KIND                                                               \
	{                                                                      \
		.kinds = { { "cycles", "count" } }, .kind_count = 1            \
	}

static const struct profile_frame *named(struct profile *profile,
					 const char *function, uint64_t pc)
{
	return profile_intern(
		profile,
		&(struct profile_frame){ .pc = pc, .function = function });
}

/* A stack of two frames, whose weight is ten times its count. */
static void add_call(struct profile *profile, unsigned kind, const char *caller,
		     const char *callee, uint64_t pc, uint64_t count)
{
	const struct profile_frame *frames[] = { named(profile, callee, pc),
						 named(profile, caller, 1) };

	CU_ASSERT(profile_add(profile, kind, frames, 2, count, 10 * count));
}

static bool folds_to(const struct profile *profile, const char *expected)
{
	AUTO_TEXT struct text text = { 0 };

	profile_write_folded(profile, &text);
	return string_is(text_string(&text), expected);
}

static bool svg_has(const struct profile *profile, const char *part)
{
	AUTO_TEXT struct text text = { 0 };

	profile_write_svg(profile, &text);
	return strstr(text_string(&text), part) != NULL;
}

TEST(equal_frames_are_one_and_own_their_strings)
{
	AUTO_PROFILE struct profile profile = ONE_KIND;
	char name[] = "serve";
	const struct profile_frame *frame = named(&profile, name, 8);

	name[0] = 'n';
	CU_ASSERT_PTR_EQUAL(named(&profile, "serve", 8), frame);
	CU_ASSERT_PTR_NOT_EQUAL(named(&profile, "serve", 9), frame);
	CU_ASSERT_PTR_NOT_EQUAL(named(&profile, name, 8), frame);
	CU_ASSERT_STRING_EQUAL(frame->function, "serve");
}

TEST(equal_stacks_add_up_and_the_largest_comes_first)
{
	AUTO_PROFILE struct profile profile = ONE_KIND;

	add_call(&profile, 0, "main", "a", 2, 4);
	add_call(&profile, 0, "main", "b", 3, 2);
	add_call(&profile, 0, "main", "b", 3, 3);
	profile_sort(&profile);
	REQUIRE(profile.stacks.count == 2);

	const struct profile_stack *first = profile.stacks.items[0];

	CU_ASSERT_EQUAL(first->count, 5);
	CU_ASSERT_EQUAL(first->weight, 50);
}

TEST(folded_lines_are_merged_by_name_and_sorted)
{
	AUTO_PROFILE struct profile profile = ONE_KIND;

	add_call(&profile, 0, "main", "write", 2, 1);
	add_call(&profile, 0, "main", "read", 3, 2);
	add_call(&profile, 0, "main", "write", 4, 4);
	CU_ASSERT(profile_add(&profile, 0, NULL, 0, 1, 1));
	CU_ASSERT(folds_to(&profile,
			   "[no frames] 1\nmain;read 2\nmain;write 5\n"));
}

TEST(folded_names_tell_the_kind_the_kernel_and_the_module)
{
	AUTO_PROFILE struct profile profile = {
		.kinds = { { "cycles", "count" }, { "faults", "count" } },
		.kind_count = 2,
	};
	const struct profile_frame plain[] = {
		{ .function = "schedule", .kernel = true },
		{ .pc = 0x7010, .module = "/lib/libc.so", .offset = 0x10 },
		{ .pc = 0x99 },
	};
	const struct profile_frame *frames[COUNT_OF(plain)];

	for (size_t i = 0; i < COUNT_OF(plain); i++)
		frames[i] = profile_intern(&profile, &plain[i]);
	CU_ASSERT(profile_add(&profile, 1, frames, COUNT_OF(plain), 3, 3));
	CU_ASSERT(folds_to(&profile,
			   "faults;0x99;libc.so+0x10;schedule_[k] 3\n"));
}

TEST(names_stay_inert)
{
	AUTO_PROFILE struct profile profile = ONE_KIND;

	profile.title = "<b>\1";
	add_call(&profile, 0, "a;b\n", "]]><x>&\xff\xef\xbf\xbf", 2, 1);
	CU_ASSERT(folds_to(&profile, "a:b\\x0a;]]><x>&\\xff\xef\xbf\xbf 1\n"));
	CU_ASSERT(svg_has(&profile, ">]]&gt;&lt;x&gt;&amp;\\xff&#xfffd;<"));
	CU_ASSERT(svg_has(&profile, ">&lt;b&gt;\\x01<"));
	CU_ASSERT(!svg_has(&profile, "<x>"));
}

TEST(a_box_spans_its_callees)
{
	AUTO_PROFILE struct profile profile = ONE_KIND;

	add_call(&profile, 0, "main", "write", 2, 1);
	add_call(&profile, 0, "main", "read", 3, 2);
	add_call(&profile, 0, "idle", "read", 3, 1);
	CU_ASSERT(svg_has(&profile, "main (3 samples, 75.00%)"));
	CU_ASSERT(svg_has(&profile, "x=\"75.0000%\" width=\"25.0000%\" y=\"0\" "
				    "height=\"18\"><title>write (1 sample,"));
}

TEST(an_empty_graph_says_so)
{
	AUTO_PROFILE struct profile profile = ONE_KIND;

	CU_ASSERT(folds_to(&profile, ""));
	CU_ASSERT(svg_has(&profile, "nothing to draw"));
}

TEST(a_deep_stack_is_cut_and_says_so)
{
	enum { DEPTH = 500000 };
	AUTO_PROFILE struct profile profile = ONE_KIND;
	AUTO_FREE const struct profile_frame **frames =
		calloc(DEPTH, sizeof(struct profile_frame *));

	REQUIRE(frames);
	for (size_t i = 0; i < DEPTH; i++)
		frames[i] = i ? frames[0] : named(&profile, "descend", 2);
	REQUIRE(profile_add(&profile, 0, frames, DEPTH, 1, 1));
	CU_ASSERT(svg_has(&profile, "500000 frames deep"));
	CU_ASSERT(svg_has(&profile, "data-box=\"200 "));
	CU_ASSERT(!svg_has(&profile, "data-box=\"201 "));
}

TEST(a_crowded_graph_loses_only_its_thinnest_boxes)
{
	AUTO_PROFILE struct profile profile = ONE_KIND;

	for (uint64_t pc = 2; pc < 2 + FLAME_BOXES_MAX; pc++)
		add_call(&profile, 0, "main", NULL, pc, 1);
	add_call(&profile, 0, "main", "kept", 2, 2);
	CU_ASSERT(svg_has(&profile, "kept (2 samples"));
	CU_ASSERT(svg_has(&profile, "fewer than 2 samples are left out"));
}

static void gunzip(const struct text *compressed, struct text *out)
{
	z_stream stream = { .next_in = (Bytef *)compressed->data,
			    .avail_in = compressed->length };
	int result = inflateInit2(&stream, MAX_WBITS + 16);

	while (result == Z_OK) {
		Bytef chunk[4096];

		stream.next_out = chunk;
		stream.avail_out = sizeof(chunk);
		result = inflate(&stream, Z_NO_FLUSH);
		text_add_bytes(out, chunk, sizeof(chunk) - stream.avail_out);
	}
	CU_ASSERT(result == Z_STREAM_END && !stream.avail_in);
	inflateEnd(&stream);
}

TEST(gzip_compresses_a_long_text_and_records_no_date)
{
	AUTO_TEXT struct text plain = { 0 };
	AUTO_TEXT struct text compressed = { 0 };
	AUTO_TEXT struct text restored = { 0 };

	for (uint64_t i = 0; i < 20000; i++)
		text_add_hex(&plain, hash_mix(i));
	gzip_write(&plain, &compressed);
	gunzip(&compressed, &restored);
	CU_ASSERT_STRING_EQUAL(text_string(&restored), text_string(&plain));
	CU_ASSERT(compressed.length < plain.length);
	CU_ASSERT_EQUAL(bytes_load(compressed.data + 4, 4, false), 0);
}

/* How often the field NUMBER occurs in MESSAGE, whose last one goes to OUT. */
static size_t count_field(struct cursor message, unsigned number,
			  struct cursor *out)
{
	size_t count = 0;

	while (cursor_more(&message)) {
		uint64_t tag = cursor_uleb(&message);
		uint64_t value = cursor_uleb(&message);
		const uint8_t *body =
			cursor_take(&message, tag & 7 ? value : 0);

		if (tag >> 3 == number && ++count)
			*out = (struct cursor){ body, message.at, false,
						false };
	}
	CU_ASSERT(!message.failed);
	return count;
}

TEST(pprof_puts_inlined_calls_into_one_location)
{
	AUTO_PROFILE struct profile profile = ONE_KIND;
	AUTO_TEXT struct text file = { 0 };
	struct profile_frame inner = { .pc = 8,
				       .function = "in\xff",
				       .inlined = true };
	const struct profile_frame *frames[] = {
		profile_intern(&profile, &inner),
		named(&profile, "outer", 8),
	};

	REQUIRE(profile_add(&profile, 0, frames, 2, 1, 300));
	profile_write_pprof(&profile, &file);

	AUTO_TEXT struct text plain = { 0 };

	gunzip(&file, &plain);

	const uint8_t *bytes = (const uint8_t *)text_string(&plain);
	struct cursor whole = { bytes, bytes + plain.length, false, false };
	struct cursor part = { 0 };

	CU_ASSERT_EQUAL(count_field(whole, 4, &part), 1); /* locations */
	CU_ASSERT_EQUAL(count_field(part, 4, &part), 2);  /* its lines */
	CU_ASSERT_EQUAL(count_field(whole, 2, &part), 1); /* samples */
	CU_ASSERT_EQUAL(count_field(part, 2, &part), 1);  /* its values */
	CU_ASSERT_EQUAL(cursor_uleb(&part), 300);
	CU_ASSERT(memmem(bytes, plain.length, "in\\xff", 6) != NULL);
}
