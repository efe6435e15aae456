#include "scene.h"

#include "fuzz.h"

#include <jansson.h>

enum {
	HEADER_SIZE = 4,
	EDIT_SIZE = 8,
};

enum edit {
	EDIT_NUMBER,
	EDIT_POINTER, /* to near another place */
	EDIT_COPY,    /* of the word at another place */
	EDIT_ADD,
	EDIT_FLIP,
	EDIT_BYTES,
	EDIT_HOLE,
	EDIT_REGISTER,
	EDITS,
};

static struct fake_build build_of(const uint8_t *header)
{
	struct fake_build build = {
		.arch = arch_tables[header[0] % 8],
		.big_endian = header[0] & 8,
		.variant = header[1] % 4,
		.stripped = header[1] & 4,
		.no_dwarf = header[1] & 8,
		.no_rtti = header[1] & 16,
		.overflowed = header[1] & 64,
	};

	build.sanitized = (header[1] & 32) && build.arch->word_size == 8 &&
			  !build.big_endian;
	return build;
}

static void set_kind(struct fake *fake, uint8_t bits)
{
	struct target *target = fake->target;

	target->truncated = bits & 1;
	if (bits & 2) {
		target->kind = TARGET_REMOTE;
		fake->memory.each_written = NULL;
	}
	if (bits & 4) {
		struct os_thread second = target->threads.items[0];

		second.tid++;
		EXPECT(array_add(&target->threads, second));
	}
	target->threads.items[0].signal.number = bits >> 3;
}

/* One that the server has written to, or a few words from there. */
static uint64_t read_place(const struct fake *fake, size_t count,
			   struct cursor *from)
{
	uint64_t place = fake->places[cursor_uint(from, 2) % count];

	return place + cursor_int(from, 1) * fake->target->arch->word_size;
}

static void apply(struct fake *fake, size_t count, const uint8_t *bytes)
{
	struct cursor from = { bytes, bytes + EDIT_SIZE, false, false };
	enum edit edit = cursor_uint(&from, 1) % EDITS;
	uint64_t at = read_place(fake, count, &from);
	uint64_t number = bytes_sign_extend(bytes_load(from.at, 4, false), 4);
	uint64_t other = read_place(fake, count, &from);
	struct os_thread *thread = array_last(&fake->target->threads);

	if (!fake_bytes(fake, at, 8) || !fake_bytes(fake, other, 8))
		return;

	const uint64_t values[] = {
		[EDIT_NUMBER] = number,
		[EDIT_POINTER] = other,
		[EDIT_COPY] = fake_get(fake, other),
		[EDIT_ADD] = fake_get(fake, at) + number,
		[EDIT_FLIP] = fake_get(fake, at) ^ UINT64_C(1) << number % 64,
	};

	if (edit == EDIT_BYTES) {
		fake_put_uint(fake, at + 4, 4, number);
	} else if (edit == EDIT_HOLE) {
		fake->hole = at;
		fake->hole_size = number % FAKE_MEMORY_SIZE;
	} else if (edit == EDIT_REGISTER) {
		thread->signal.has_address = true;
		thread->signal.address = other;
		regs_set(&thread->regs, bytes[7] % REGS_COUNT,
			 bytes[7] & 0x80 ? fake_get(fake, at) : at);
	} else {
		fake_put(fake, at, values[edit]);
	}
}

void scene_check(const char *line, bool ok, const struct text *answer,
		 const struct error *err)
{
	json_auto_t *tree =
		json_loads(text_string(answer), JSON_REJECT_DUPLICATES, NULL);

	EXPECT(fuzz_is_inert(text_string(answer), answer->length));
	if (!ok)
		EXPECT(*err->text &&
		       fuzz_is_inert(err->text, strlen(err->text)));
	else if (strstr(line, "--json"))
		EXPECT(json_object_get(tree, "complete"));
}

void scene_play(const uint8_t *data, size_t size, const char *const *lines,
		size_t count)
{
	if (size < HEADER_SIZE)
		return;

	AUTO_SERVER struct fake_server server;
	struct fake *fake = &server.runtime.fake;
	AUTO_TEXT struct text line = { 0 };
	AUTO_TEXT struct text answer = { 0 };
	struct error err;

	fake_server_init(&server, build_of(data));
	set_kind(fake, data[2]);

	size_t places = fake->place_count;
	const char *pattern = lines[data[3] % count];
	size_t plain = strcspn(pattern, "@");
	const uint64_t things[] = {
		server.request, server.connection, server.freed,
		fake->places[data[size - 1] * places / 256]
	};

	for (size_t at = HEADER_SIZE; at + EDIT_SIZE <= size; at += EDIT_SIZE)
		apply(fake, places, data + at);
	text_add_bytes(&line, pattern, plain);
	if (pattern[plain])
		text_add_hex(&line, things[data[0] / 16 % COUNT_OF(things)]);
	scene_check(line.data, fake_run(fake, line.data, &answer, &err),
		    &answer, &err);
}
