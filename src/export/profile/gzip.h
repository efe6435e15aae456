/* Compression in the gzip format, which pprof files use. */
#pragma once

#include "base/text.h"

/* Add PLAIN to OUT. The header has no date, so the result is reproducible. */
void gzip_write(const struct text *plain, struct text *out);
