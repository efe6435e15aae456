#include "profile/gzip.h"

#include "base/bytes.h"

static uint32_t checksum(const struct text *plain)
{
	uint32_t table[256];
	uint32_t sum = UINT32_MAX;

	for (uint32_t i = 0; i < COUNT_OF(table); i++) {
		table[i] = i;
		for (int bit = 0; bit < 8; bit++)
			table[i] = table[i] >> 1 ^ (table[i] & 1) * 0xedb88320;
	}
	for (size_t i = 0; i < plain->length; i++)
		sum = sum >> 8 ^ table[(uint8_t)sum ^ (uint8_t)plain->data[i]];
	return ~sum;
}

static void add_number(struct text *out, unsigned size, uint64_t value)
{
	uint8_t bytes[8];

	bytes_store(bytes, size, false, value);
	text_add_bytes(out, bytes, size);
}

void gzip_write(const struct text *plain, struct text *out)
{
	/* Deflate, with no name and no time, from Unix. */
	static const uint8_t header[] = { 0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3 };
	size_t left = plain->length;

	text_add_bytes(out, header, sizeof(header));
	do {
		size_t size = left < UINT16_MAX ? left : UINT16_MAX;

		add_number(out, 1, size == left); /* whether it is the last */
		add_number(out, 2, size);
		add_number(out, 2, ~size);
		text_add_bytes(out, text_string(plain) + plain->length - left,
			       size);
		left -= size;
	} while (left);
	add_number(out, 4, checksum(plain));
	add_number(out, 4, plain->length);
	out->failed |= plain->failed;
}
