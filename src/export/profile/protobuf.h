/* The wire format of Protocol Buffers, as far as pprof needs it. */
#pragma once

#include "base/text.h"

/* A bare number, as in a packed list. */
void protobuf_varint(struct text *out, uint64_t value);

/* Zero is left out, as it is every field's default. */
void protobuf_number(struct text *out, unsigned field, uint64_t value);

/* Add PART, a string, message or packed list, to OUT, and clear PART. */
void protobuf_move(struct text *out, unsigned field, struct text *part);
