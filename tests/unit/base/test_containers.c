#include "unit.h"

#include "base/array.h"
#include "base/bytes.h"
#include "base/map.h"
#include "commands/coro/recursion.h"

TEST(a_map_agrees_with_an_array)
{
	static char values[2];
	void *model[4096] = { 0 };
	struct map map = { 0 };

	for (int round = 0; round < 20000; round++) {
		uint64_t slot = unit_random() % COUNT_OF(model);
		uint64_t key = slot << 40;

		CU_ASSERT_PTR_EQUAL(map_get(&map, key), model[slot]);
		model[slot] = &values[round % 2];
		CU_ASSERT(map_put(&map, key, model[slot]));
	}
	map_fini(&map, NULL);
}

TEST(floor_agrees_with_a_linear_search)
{
	ARRAY(uint64_t) array = { 0 };

	for (int round = 0; round < 200; round++) {
		uint64_t wanted = unit_random() % 500;
		uint64_t *expected = NULL;

		array_each (item, &array)
			if (*item <= wanted)
				expected = item;
		CU_ASSERT_PTR_EQUAL(array_floor(&array, wanted), expected);
		CU_ASSERT(array_add(&array, unit_random() % 500));
		array_sort(&array, array_by_address);
	}
	array_fini(&array);
}

TEST(integers_load_in_both_byte_orders)
{
	const uint8_t bytes[] = { 1, 2, 3, 4, 5, 6, 7, 8 };
	uint8_t stored[2];

	CU_ASSERT_EQUAL(bytes_load(bytes, 8, false), 0x0807060504030201);
	CU_ASSERT_EQUAL(bytes_load(bytes, 4, true), 0x01020304);
	CU_ASSERT_EQUAL(bytes_load(bytes, 1, true), 1);
	bytes_store(stored, 2, true, 0x0102);
	CU_ASSERT(memcmp(stored, bytes, 2) == 0);
}

/* The numbers are the examples in the DWARF standard. */
TEST(a_cursor_reads_leb128_and_stops_at_its_end)
{
	const uint8_t bytes[] = { 0xb9, 0x64, 0xff, 0x7e, 0x80 };
	struct cursor cursor = { bytes, bytes + sizeof(bytes), false, false };

	CU_ASSERT_EQUAL(cursor_uleb(&cursor), 12857);
	CU_ASSERT_EQUAL(cursor_sleb(&cursor), -129);
	CU_ASSERT_FALSE(cursor.failed);
	cursor_uleb(&cursor);
	CU_ASSERT_TRUE(cursor.failed);
}

static bool folds(const char *items, size_t size, size_t repeats)
{
	struct fold fold = fold_next(items, strlen(items), 1);

	return fold.size == size && fold.repeats == repeats;
}

TEST(only_long_recursion_is_folded)
{
	CU_ASSERT(folds("aaaaaaaaaaaaaaaaaaaaz", 1, 19));
	CU_ASSERT(folds("abcabcabcabcabcabcabcab", 3, 6));
	CU_ASSERT(folds("aaaaaz", 1, 0));
	CU_ASSERT(folds("zaaaaaaaaaaaaaaaaaaaa", 1, 0));
}
