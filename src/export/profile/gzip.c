#include "export/profile/gzip.h"

#include "base/no_memory.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
	GZIP_HEADER = 16, /* zlib takes it as part of the window bits */
	MEMORY_LEVEL = 8, /* zlib's default */
};

void gzip_write(const struct text *plain, struct text *out)
{
	z_stream stream = { .next_in = (const Bytef *)text_string(plain),
			    .avail_in = plain->length };
	int result = deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED,
				  MAX_WBITS + GZIP_HEADER, MEMORY_LEVEL,
				  Z_DEFAULT_STRATEGY);

	while (result == Z_OK) {
		Bytef chunk[1 << 14];

		stream.next_out = chunk;
		stream.avail_out = sizeof(chunk);
		result = deflate(&stream, Z_FINISH);
		text_add_bytes(out, chunk, sizeof(chunk) - stream.avail_out);
	}
	if (plain->failed || result != Z_STREAM_END ||
	    stream.total_in != plain->length) {
		out->failed = true;
		no_memory_note();
	}
	deflateEnd(&stream);
}
