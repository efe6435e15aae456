#include "inferior/core/decompressors.h"

#include "base/bytes.h"
#include "base/file.h"
#include "base/util.h"
#include "config.h"

#define ZLIB_CONST
#include <zlib.h>

#ifdef HAVE_ZSTD
#include <zstd.h>

static void *zstd_open(void)
{
	ZSTD_DStream *stream = ZSTD_createDStream();

	/* Allow the largest window, for files from `zstd --long=31`. */
	if (stream)
		ZSTD_DCtx_setParameter(
			stream, ZSTD_d_windowLogMax,
			ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
	return stream;
}

static const char *zstd_step(void *state, struct codec_buffers *buffers)
{
	ZSTD_inBuffer in = { buffers->in, buffers->in_size, 0 };
	ZSTD_outBuffer out = { buffers->out, buffers->out_size, 0 };
	size_t left = ZSTD_decompressStream(state, &out, &in);

	*buffers = (struct codec_buffers){ .in_size = in.pos,
					   .out_size = out.pos,
					   .at_end = !left };
	return ZSTD_isError(left) ? ZSTD_getErrorName(left) : NULL;
}

static void zstd_close(void *state)
{
	ZSTD_freeDStream(state);
}
#define ZSTD_FUNCTIONS zstd_open, zstd_step, zstd_close
#else
#define ZSTD_FUNCTIONS NULL, NULL, NULL
#endif

#ifdef HAVE_LZ4
#include <lz4frame.h>

static void *lz4_open(void)
{
	LZ4F_dctx *context = NULL;

	LZ4F_createDecompressionContext(&context, LZ4F_VERSION);
	return context;
}

static const char *lz4_step(void *state, struct codec_buffers *buffers)
{
	size_t left = LZ4F_decompress(state, buffers->out, &buffers->out_size,
				      buffers->in, &buffers->in_size, NULL);

	buffers->at_end = !left;
	return LZ4F_isError(left) ? LZ4F_getErrorName(left) : NULL;
}

static void lz4_close(void *state)
{
	LZ4F_freeDecompressionContext(state);
}
#define LZ4_FUNCTIONS lz4_open, lz4_step, lz4_close
#else
#define LZ4_FUNCTIONS NULL, NULL, NULL
#endif

#ifdef HAVE_LZMA
#include <lzma.h>

/* xz's largest dictionary is 1.5 GiB. */
static const uint64_t XZ_MEMORY_MAX = UINT64_C(1) << 31;

static void *xz_open(void)
{
	lzma_stream *stream = calloc(1, sizeof(*stream));

	if (stream && lzma_stream_decoder(stream, XZ_MEMORY_MAX, 0) == LZMA_OK)
		return stream;
	free(stream);
	return NULL;
}

static const char *xz_step(void *state, struct codec_buffers *buffers)
{
	lzma_stream *stream = state;

	stream->next_in = buffers->in;
	stream->avail_in = buffers->in_size;
	stream->next_out = buffers->out;
	stream->avail_out = buffers->out_size;

	lzma_ret result = lzma_code(stream, LZMA_RUN);

	buffers->in_size -= stream->avail_in;
	buffers->out_size -= stream->avail_out;
	buffers->at_end = result == LZMA_STREAM_END;
	if (buffers->at_end)
		result = lzma_stream_decoder(stream, XZ_MEMORY_MAX, 0);
	if (result == LZMA_MEM_ERROR || result == LZMA_MEMLIMIT_ERROR)
		return "not enough memory";
	return result == LZMA_OK || result == LZMA_BUF_ERROR ? NULL
							     : "invalid data";
}

static void xz_close(void *state)
{
	lzma_end(state);
	free(state);
}
#define XZ_FUNCTIONS xz_open, xz_step, xz_close
#else
#define XZ_FUNCTIONS NULL, NULL, NULL
#endif

static void *gzip_open(void)
{
	enum { WITH_HEADER = 16 };
	z_stream *stream = calloc(1, sizeof(*stream));

	if (stream && inflateInit2(stream, MAX_WBITS + WITH_HEADER) == Z_OK)
		return stream;
	free(stream);
	return NULL;
}

static const char *gzip_step(void *state, struct codec_buffers *buffers)
{
	z_stream *stream = state;

	stream->next_in = buffers->in;
	stream->avail_in = buffers->in_size;
	stream->next_out = buffers->out;
	stream->avail_out = buffers->out_size;

	int result = inflate(stream, Z_NO_FLUSH);

	buffers->in_size -= stream->avail_in;
	buffers->out_size -= stream->avail_out;
	buffers->at_end = result == Z_STREAM_END;
	if (buffers->at_end)
		result = inflateReset(stream);
	if (result == Z_OK || result == Z_BUF_ERROR)
		return NULL;
	return stream->msg ?: zError(result);
}

static void gzip_close(void *state)
{
	inflateEnd(state);
	free(state);
}

/* Skip the skippable frames of zstd and lz4. pzstd's files begin with one. */
static uint64_t skip_frames(int fd)
{
	enum {
		SKIPPABLE_MAGIC = 0x184d2a50, /* and the 15 after it */
		FRAMES_MAX = 1 << 16,
	};
	uint64_t offset = 0;
	uint8_t header[8];

	for (int i = 0;
	     i < FRAMES_MAX &&
	     file_read_at(fd, offset, header, sizeof(header)) ==
		     sizeof(header) &&
	     bytes_load(header, 4, false) >> 4 == SKIPPABLE_MAGIC >> 4;
	     i++)
		offset += sizeof(header) + bytes_load(header + 4, 4, false);
	return offset;
}

const struct codec *codec_find(int fd)
{
	static const struct codec codecs[] = {
		{ "zstd", "libzstd-dev", "\x28\xb5\x2f\xfd", 4,
		  ZSTD_FUNCTIONS },
		{ "lz4", "liblz4-dev", "\x04\x22\x4d\x18", 4, LZ4_FUNCTIONS },
		{ "xz", "liblzma-dev", "\xfd\x37zXZ", 5, XZ_FUNCTIONS },
		{ "gzip", "zlib1g-dev", "\x1f\x8b", 2, gzip_open, gzip_step,
		  gzip_close },
		{ "lz4 -l", .magic = "\x02\x21\x4c\x18", 4 },
		{ "bzip2", .magic = "BZh", 3 },
		{ "lzop", .magic = "\x89LZO", 4 },
		{ "zip", .magic = "PK\x03\x04", 4 },
	};
	uint8_t bytes[8];
	size_t size = file_read_at(fd, skip_frames(fd), bytes, sizeof(bytes));

	for (size_t i = 0; i < COUNT_OF(codecs); i++)
		if (size >= codecs[i].magic_size &&
		    memcmp(bytes, codecs[i].magic, codecs[i].magic_size) == 0)
			return &codecs[i];
	return NULL;
}
