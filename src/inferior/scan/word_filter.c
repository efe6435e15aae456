#include "inferior/scan/word_filter.h"

static uint64_t end_of(struct word_filter_range range)
{
	return range.low + range.size;
}

void word_filter_add(struct word_filter *filter, uint64_t start, uint64_t end)
{
	struct word_filter_range all[WORD_FILTER_RANGES + 1];
	size_t count = 0;

	if (start >= end)
		return;
	for (; count < WORD_FILTER_RANGES && filter->ranges[count].size;
	     count++)
		all[count] = filter->ranges[count];

	size_t at = count++;

	for (; at && all[at - 1].low > start; at--)
		all[at] = all[at - 1];
	all[at] = (struct word_filter_range){ start, end - start };

	while (count > 1) {
		uint64_t least = UINT64_MAX;

		for (size_t i = 1; i < count; i++) {
			uint64_t below = end_of(all[i - 1]);
			uint64_t gap =
				all[i].low > below ? all[i].low - below : 0;

			if (gap <= least) {
				least = gap;
				at = i;
			}
		}
		if (least && count <= WORD_FILTER_RANGES)
			break;
		if (end_of(all[at]) > end_of(all[at - 1]))
			all[at - 1].size = end_of(all[at]) - all[at - 1].low;
		for (count--; at < count; at++)
			all[at] = all[at + 1];
	}
	memset(filter->ranges, 0, sizeof(filter->ranges));
	memcpy(filter->ranges, all, count * sizeof(*all));
}

uint64_t word_filter_portable(const struct word_filter *filter,
			      uint64_t address, const uint8_t *bytes,
			      size_t count, unsigned word, bool big_endian)
{
	uint64_t matches = 0;

	for (size_t i = 0; i < count; i++)
		if (word_filter_matches(
			    filter, address + i * word,
			    bytes_load(bytes + i * word, word, big_endian)))
			matches |= UINT64_C(1) << i;
	return matches;
}

#if defined(__x86_64__)
#include <immintrin.h>
#define VECTOR_CODE __attribute__((target("avx2")))
#define HAS_VECTORS __builtin_cpu_supports("avx2")
#define LANE_NUMBERS 0, 1, 2, 3
#define LOW_HALVES(a, b)                                                       \
	(halves) _mm256_shuffle_ps((__m256)(a), (__m256)(b), 0x88)
#define ANY(a) _mm256_movemask_epi8((__m256i)(a))
#define LEAST(a, b) (halves) _mm256_min_epu32((__m256i)(a), (__m256i)(b))
#elif defined(__AARCH64EL__)
#include <arm_neon.h>
#define VECTOR_CODE
#define HAS_VECTORS true /* NEON is part of the ABI */
#define LANE_NUMBERS 0, 1
#define LOW_HALVES(a, b) (halves) vuzp1q_u32((uint32x4_t)(a), (uint32x4_t)(b))
#define ANY(a) vmaxvq_u32((uint32x4_t)(a))
#define LEAST(a, b) (halves) vminq_u32((uint32x4_t)(a), (uint32x4_t)(b))
#endif

#ifdef VECTOR_CODE
enum { LANES = sizeof((char[]){ LANE_NUMBERS }) };

typedef uint64_t lanes __attribute__((vector_size(8 * LANES)));
typedef int64_t signed_lanes __attribute__((vector_size(8 * LANES)));
typedef uint32_t halves __attribute__((vector_size(8 * LANES)));

#define VECTOR_INLINE static inline __attribute__((always_inline)) VECTOR_CODE

VECTOR_INLINE lanes load(const uint8_t *bytes, size_t index)
{
	lanes words;

	memcpy(&words, bytes + 8 * index, sizeof(words));
	return words;
}

/* The words of one block that are in RANGE, which rises by SLOPE per word. */
VECTOR_INLINE uint64_t match_range(struct word_filter_range range,
				   uint64_t slope, const uint8_t *bytes)
{
	if (!range.size)
		return 0;

	/* AVX2 compares only signed numbers, so shift both sides. */
	const uint64_t sign = UINT64_C(1) << 63;
	const lanes numbers = { LANE_NUMBERS };
	lanes shift = sign - range.low - numbers * slope;
	lanes matches = { 0 };

#pragma GCC unroll 32
	for (size_t i = 0; i < WORD_FILTER_BLOCK; i += LANES) {
		matches |= (lanes)((signed_lanes)(load(bytes, i) + shift) <
				   (int64_t)(range.size ^ sign)) &
			   ((lanes){ 0 } + 1) << (numbers + i);
		shift -= slope * LANES;
	}
	uint64_t all = 0;

	for (size_t i = 0; i < LANES; i++)
		all |= matches[i];
	return all;
}

static __attribute__((noinline)) VECTOR_CODE uint64_t
match_block(const struct word_filter *filter, uint64_t address,
	    const uint8_t *bytes)
{
	struct word_filter_range ahead = filter->ahead;

	ahead.low += address;

	uint64_t matches = match_range(ahead, 8, bytes);

	for (size_t i = 0; i < WORD_FILTER_RANGES; i++)
		matches |= match_range(filter->ranges[i], 0, bytes);
	return matches;
}

/* Test the low 32 bits first: that rejects most blocks for 1/3 of the work. */
static VECTOR_CODE void match_blocks(const struct word_filter *filter,
				     uint64_t address, const uint8_t *bytes,
				     size_t count, uint64_t *matches)
{
	const struct word_filter_range one = filter->ranges[0];
	const struct word_filter_range two = filter->ranges[1];
	const struct word_filter_range ahead = filter->ahead;
	const lanes numbers = { LANE_NUMBERS };
	bool wide = (one.size | two.size | ahead.size) > UINT32_MAX;
	halves moving = LOW_HALVES(numbers, numbers + LANES) * 8 +
			(uint32_t)(ahead.low + address);

	_Static_assert(WORD_FILTER_RANGES == 2,
		       "each range has its own registers");
	for (size_t at = 0; at < count * WORD_FILTER_BLOCK;
	     at += WORD_FILTER_BLOCK) {
		halves past_one = ~(halves){ 0 };
		halves past_two = past_one;
		halves past_ahead = past_one;

#pragma GCC unroll 16
		for (size_t i = 0; i < WORD_FILTER_BLOCK; i += 2UL * LANES) {
			halves lows = LOW_HALVES(load(bytes, at + i),
						 load(bytes, at + i + LANES));

			past_one = LEAST(past_one, lows - (uint32_t)one.low);
			past_two = LEAST(past_two, lows - (uint32_t)two.low);
			past_ahead = LEAST(past_ahead, lows - moving);
			moving += 16 * LANES;
		}

		bool may_match =
			wide || ANY((past_one < (uint32_t)one.size) |
				    (past_two < (uint32_t)two.size) |
				    (past_ahead < (uint32_t)ahead.size));

		*matches++ = may_match ? match_block(filter, address + 8 * at,
						     bytes + 8 * at)
				       : 0;
	}
}
#endif

word_filter_kernel *word_filter_vectorised(void)
{
#ifdef VECTOR_CODE
	if (HAS_VECTORS)
		return match_blocks;
#endif
	return NULL;
}
