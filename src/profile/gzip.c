#include "profile/gzip.h"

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

void gzip_write(const struct text *plain, struct text *out)
{
	/* Deflate, with no name and no time, from Unix. */
	static const uint8_t header[] = { 0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3 };
	size_t left = plain->length;

	text_add_bytes(out, header, sizeof(header));
	do {
		size_t size = left < UINT16_MAX ? left : UINT16_MAX;

		text_add_uint(out, 1, false,
			      size == left); /* whether it is the last */
		text_add_uint(out, 2, false, size);
		text_add_uint(out, 2, false, ~size);
		text_add_bytes(out, text_string(plain) + plain->length - left,
			       size);
		left -= size;
	} while (left);
	text_add_uint(out, 4, false, checksum(plain));
	text_add_uint(out, 4, false, plain->length);
	out->failed |= plain->failed;
}
