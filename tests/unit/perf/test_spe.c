#include "perf/spe/packets.h"
#include "unit.h"

/* A load in the kernel, through a tagged pointer, that missed in L1D. */
static const uint8_t load[] = {
	0xb0, 0x10, 0x32, 0x54, 0x76, 0x00, 0x80, 0xff, 0xa0, /* pc */
	0x49, 0x00,					      /* a load */
	0x52, 0x0e, 0x00,				      /* events */
	0x98, 0x2c, 0x01,				      /* latency */
	0xb2, 0x08, 0x10, 0x00, 0x00, 0x00, 0x00, 0x00, 0x5a, /* address */
	0x01,
};

static size_t count_records(const uint8_t *bytes, size_t size,
			    struct spe_record *last, uint64_t *damaged)
{
	struct cursor from = { .at = bytes, .end = bytes + size };
	struct spe_record record;
	size_t count = 0;

	for (*damaged = 0; spe_next(&from, &record, damaged); count++)
		*last = record;
	return count;
}

TEST(addresses_lose_their_tag_and_keep_their_sign)
{
	struct spe_record record = { 0 };
	uint64_t damaged;

	REQUIRE(count_records(load, sizeof(load), &record, &damaged) == 1);
	CU_ASSERT_EQUAL(record.fields[SPE_PC], 0xffff800076543210);
	CU_ASSERT_EQUAL(record.fields[SPE_VIRTUAL_ADDRESS], 0x1008);
	CU_ASSERT_EQUAL(record.fields[SPE_LATENCY], 300);
	CU_ASSERT(record.in_kernel && !spe_has(&record, SPE_PHYSICAL_ADDRESS));
}

TEST(a_record_that_is_cut_short_is_not_given)
{
	struct spe_record record;
	uint64_t damaged;

	for (size_t size = 1; size < sizeof(load); size++)
		CU_ASSERT(!count_records(load, size, &record, &damaged) &&
			  damaged == 1);
}

TEST(two_records_that_run_together_are_not_taken_for_one)
{
	uint8_t bytes[3 * sizeof(load)];
	struct spe_record record;
	uint64_t damaged;

	for (size_t i = 0; i < 3; i++)
		memcpy(bytes + i * sizeof(load), load, sizeof(load));
	bytes[sizeof(load) - 1] = 0;
	CU_ASSERT_EQUAL(count_records(bytes, sizeof(bytes), &record, &damaged),
			1);
	CU_ASSERT_EQUAL(damaged, 1);
}

TEST(noise_gives_few_records)
{
	static uint8_t bytes[1 << 16];
	struct spe_record record;
	uint64_t damaged;

	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = unit_random();

	size_t count = count_records(bytes, sizeof(bytes), &record, &damaged);

	CU_ASSERT(count < damaged / 20);
}
