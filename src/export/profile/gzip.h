/* The gzip format (RFC 1952) with stored blocks, which need no compressor. */
#pragma once

#include "base/text.h"

void gzip_write(const struct text *plain, struct text *out);
