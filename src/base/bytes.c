#include "base/bytes.h"

const uint8_t *cursor_take(struct cursor *cursor, uint64_t size)
{
	const uint8_t *start = cursor->at;

	if (cursor->failed || size > (uint64_t)(cursor->end - start)) {
		cursor->failed = true;
		return NULL;
	}
	cursor->at += size;
	return start;
}

uint64_t cursor_uint(struct cursor *cursor, unsigned size)
{
	const uint8_t *from = cursor_take(cursor, size);

	return from ? bytes_load(from, size, cursor->big_endian) : 0;
}

int64_t cursor_int(struct cursor *cursor, unsigned size)
{
	return bytes_sign_extend(cursor_uint(cursor, size), size);
}

static uint64_t read_leb(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint64_t byte = cursor_uint(cursor, 1);

		value |= (byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		if (is_signed && (byte & 0x40) && shift + 7 < 64)
			value |= UINT64_MAX << (shift + 7);
		return value;
	}
	cursor->failed = true;
	return 0;
}

uint64_t cursor_uleb(struct cursor *cursor)
{
	return read_leb(cursor, false);
}

int64_t cursor_sleb(struct cursor *cursor)
{
	return (int64_t)read_leb(cursor, true);
}
