#include "export/profile/gzip.h"

#include "base/crc.h"

void gzip_write(const struct text *plain, struct text *out)
{
	/* Deflate, with no name and no time, from Unix. */
	static const uint8_t header[] = { 0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3 };
	size_t left = plain->length;

	text_add_bytes(out, header, sizeof(header));
	do {
		size_t size = left < UINT16_MAX ? left : UINT16_MAX;

		text_add_uint(out, 1, false, size == left); /* the last? */
		text_add_uint(out, 2, false, size);
		text_add_uint(out, 2, false, ~size);
		text_add_bytes(out, text_string(plain) + plain->length - left,
			       size);
		left -= size;
	} while (left);
	text_add_uint(out, 4, false, crc_of(plain->data, plain->length));
	text_add_uint(out, 4, false, plain->length);
	out->failed |= plain->failed;
}
