/* Integers in a target's byte order, and a cursor with bounds checks. */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* SIZE is 1 to 8. */
static inline uint64_t bytes_load(const void *from, unsigned size,
				  bool big_endian)
{
	uint64_t value = 0;

	/* Constant sizes compile to one load. */
	if (size == 8)
		memcpy(&value, from, 8);
	else if (size == 4)
		memcpy(&value, from, 4);
	else
		memcpy(&value, from, size);
	return big_endian ? be64toh(value) >> (64 - 8 * size) : le64toh(value);
}

static inline void bytes_store(void *to, unsigned size, bool big_endian,
			       uint64_t value)
{
	value = big_endian ? htobe64(value << (64 - 8 * size)) : htole64(value);
	memcpy(to, &value, size);
}

static inline int64_t bytes_sign_extend(uint64_t value, unsigned size)
{
	unsigned high_bits = 64 - 8 * size;

	return (int64_t)(value << high_bits) >> high_bits;
}

/* A read past the end gives 0 and sets FAILED, which stays set. */
struct cursor {
	const uint8_t *at, *end;
	bool big_endian;
	bool failed;
};

static inline bool cursor_more(const struct cursor *cursor)
{
	return !cursor->failed && cursor->at < cursor->end;
}

/* Step over SIZE bytes and return where they start, or NULL. */
const uint8_t *cursor_take(struct cursor *cursor, uint64_t size);
uint64_t cursor_uint(struct cursor *cursor, unsigned size);
int64_t cursor_int(struct cursor *cursor, unsigned size);
uint64_t cursor_uleb(struct cursor *cursor);
int64_t cursor_sleb(struct cursor *cursor);
