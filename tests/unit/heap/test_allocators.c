/*
 * Heaps laid out by hand, for the versions and the damage that fixtures lack.
 */
#include "fake.h"
#include "unit.h"

#include "heap/malloc/allocator.h"
#include "heap/malloc/asan.h"

enum {
	ARENA = FAKE_MEMORY + 0x100,
	HEAP = FAKE_MEMORY + 0x10000,
	HEAP_SIZE = 0x20000,
	CHUNK = 64,
	CHUNKS = 1000,
	TOP = HEAP + CHUNK * CHUNKS,
	BINS = 127,
};

static const struct target_window no_window;

static uint64_t block(const struct fake *fake, uint64_t index)
{
	return HEAP + index * CHUNK + 2UL * fake->target->arch->word_size;
}

/* As glibc 2.17 has it: chunks 1 and 3 are in a fast bin, and 5 is free. */
static void lay_old_glibc(struct fake *fake)
{
	uint64_t word = fake->target->arch->word_size;
	uint64_t top = ARENA + 8 + 10 * word;
	uint64_t last_bin = top + word * 2 * BINS;
	uint64_t next = last_bin + 2 * word + 16;
	struct module *libc = fake->target->modules.items;

	libc->start = FAKE_MEMORY;
	libc->end = FAKE_MEMORY + 0x1000;
	fake_put(fake, top, TOP);
	fake_put(fake, last_bin, last_bin - 2 * word);
	fake_put(fake, last_bin + word, last_bin - 2 * word);
	fake_put(fake, next, ARENA);
	fake_put(fake, next + 2 * word, HEAP_SIZE);
	for (uint64_t at = HEAP; at < TOP; at += CHUNK)
		fake_put(fake, at + word, CHUNK | 1);
	fake_put(fake, TOP + word, (HEAP + HEAP_SIZE - TOP) | 1);

	fake_put(fake, ARENA + 8 + (CHUNK / (2 * word) - 2) * word,
		 HEAP + CHUNK);
	fake_put(fake, block(fake, 1), HEAP + 3 * CHUNK);
	fake_put(fake, HEAP + 6 * CHUNK, CHUNK);
	fake_put(fake, HEAP + 6 * CHUNK + word, CHUNK);
}

static struct allocator *open_allocator(struct fake *fake)
{
	return allocator_new(fake->target, &no_window);
}

TEST(an_old_glibc_is_read_in_each_word_size)
{
	const struct arch *arches[] = { &arch_x86_64, &arch_mips };

	for (size_t i = 0; i < COUNT_OF(arches); i++) {
		AUTO_FAKE struct fake fake;

		fake_init(&fake, arches[i], i);
		lay_old_glibc(&fake);

		struct allocator *allocator = open_allocator(&fake);

		for (size_t tries = 0; tries < 2UL * CHUNKS; tries++) {
			uint64_t index =
				tries < CHUNKS ? tries : unit_random() % CHUNKS;
			bool freed = index == 1 || index == 3 || index == 5;
			struct chunk chunk = allocator_chunk_at(
				allocator, block(&fake, index) + 20);

			CU_ASSERT_EQUAL(chunk.state,
					freed ? CHUNK_FREED : CHUNK_LIVE);
			CU_ASSERT_EQUAL(chunk.start, block(&fake, index));
		}
		CU_ASSERT_EQUAL(fake.warnings.messages.count, 0);
		allocator_free(allocator);
	}
}

TEST(a_size_of_zero_leaves_only_what_follows_in_doubt)
{
	AUTO_FAKE struct fake fake;

	fake_init(&fake, &arch_x86_64, false);
	lay_old_glibc(&fake);
	fake_put(&fake, block(&fake, 500) - 8, 1);

	struct allocator *allocator = open_allocator(&fake);

	CU_ASSERT_EQUAL(allocator_chunk_at(allocator, block(&fake, 900)).state,
			CHUNK_UNKNOWN);
	CU_ASSERT_EQUAL(allocator_chunk_at(allocator, block(&fake, 499)).state,
			CHUNK_UNKNOWN);
	CU_ASSERT_EQUAL(allocator_chunk_at(allocator, block(&fake, 498)).state,
			CHUNK_LIVE);
	CU_ASSERT(fake_warned(&fake, "the heap is damaged"));
	allocator_free(allocator);
}

TEST(a_looping_fast_bin_leaves_its_size_in_doubt)
{
	AUTO_FAKE struct fake fake;

	fake_init(&fake, &arch_x86_64, false);
	lay_old_glibc(&fake);
	fake_put(&fake, block(&fake, 3), HEAP + CHUNK);

	struct allocator *allocator = open_allocator(&fake);

	CU_ASSERT_EQUAL(allocator_chunk_at(allocator, block(&fake, 3)).state,
			CHUNK_FREED);
	CU_ASSERT_EQUAL(allocator_chunk_at(allocator, block(&fake, 9)).state,
			CHUNK_UNKNOWN);
	CU_ASSERT(fake_warned(&fake, "list of freed blocks"));
	allocator_free(allocator);
}

TEST(a_header_of_gcc_10s_sanitizer_is_read)
{
	const uint64_t small = 0x603000000000; /* the first block of 48 bytes */
	const uint64_t page = HEAP + TARGET_BLOCK_SIZE;
	const uint64_t start = page + 2048;
	const uint64_t by_new = UINT64_C(2) << 57;
	const uint64_t live = by_new | UINT64_C(0xffffff) << 32 | 1 << 8 | 2;
	const uint64_t aligned = 1 << 29;
	AUTO_FAKE struct fake fake;

	fake_init(&fake, &arch_x86_64, false);
	fake.far = small;
	fake_put(&fake, small, live);
	fake_put(&fake, small + 8, aligned | 30);

	/* The header of a mapped chunk has not its size, but always 128 KiB. */
	fake_put(&fake, HEAP, HEAP);
	fake_put(&fake, HEAP + 8, HEAP_SIZE);
	fake_put(&fake, HEAP + 32, 70000);
	fake_put(&fake, page, 0xcc6e96b9);
	fake_put(&fake, page + 8, start - 16);
	fake_put(&fake, start - 16, live);
	fake_put(&fake, start - 8, aligned | 1 << 17);

	struct allocator *allocator = asan_new(fake.target, &no_window);
	struct chunk chunk = allocator_chunk_at(allocator, start + 69999);

	CU_ASSERT(chunk.state == CHUNK_LIVE && chunk.start == start &&
		  chunk.size == 70000);
	CU_ASSERT_EQUAL(allocator_chunk_at(allocator, start + 70000).state,
			CHUNK_NONE);
	CU_ASSERT_EQUAL(allocator_chunk_at(allocator, small + 16).size, 30);
	allocator_free(allocator);
}

TEST(a_sanitizer_with_other_headers_is_not_read)
{
	AUTO_FAKE struct fake fake;

	fake_init(&fake, &arch_x86_64, false);
	fake.far = 0x603000000000;
	fake_put(&fake, fake.far, 30 << 16 | 2 << 8 | 2);
	CU_ASSERT_PTR_NULL(asan_new(fake.target, &no_window));
}

TEST(a_target_without_a_program_has_no_allocator)
{
	AUTO_FAKE struct fake fake;

	fake_init(&fake, &arch_x86_64, false);
	fake.target->modules.items[0].is_program = false;
	REQUIRE(array_add(&fake.target->threads,
			  (struct os_thread){ .tid = 1 }));
	CU_ASSERT_PTR_NULL(open_allocator(&fake));
}

TEST(missing_data_is_skipped_a_page_at_a_time)
{
	AUTO_FAKE struct fake fake;

	fake_init(&fake, &arch_x86_64, false);
	CU_ASSERT_PTR_NULL(open_allocator(&fake));
	CU_ASSERT(fake.reads <= 2 * FAKE_CODE_SIZE / TARGET_BLOCK_SIZE);
}
