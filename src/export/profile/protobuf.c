#include "export/profile/protobuf.h"

enum {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2,
};

void protobuf_varint(struct text *out, uint64_t value)
{
	uint8_t bytes[10];
	size_t size = 0;

	for (; value >= 0x80; value >>= 7)
		bytes[size++] = value | 0x80;
	bytes[size++] = value;
	text_add_bytes(out, bytes, size);
}

void protobuf_number(struct text *out, unsigned field, uint64_t value)
{
	if (!value)
		return;
	protobuf_varint(out, field << 3 | WIRE_VARINT);
	protobuf_varint(out, value);
}

void protobuf_move(struct text *out, unsigned field, struct text *part)
{
	protobuf_varint(out, field << 3 | WIRE_BYTES);
	protobuf_varint(out, part->length);
	text_add_bytes(out, part->data, part->length);
	text_clear(part);
}
