#include "debuginfo/mini_debuginfo.h"

#include "base/headroom.h"
#include "config.h"
#include "debuginfo/image.h"

#include <errno.h>

#ifdef HAVE_LZMA
#include <lzma.h>

enum {
	USUAL_RATIO = 8,
	DECOMPRESSED_MAX = 1 << 28,
	DECODER_MEMORY = 80 << 20, /* enough for `xz -9` */
};

static const char failure_reason[] = "it is damaged or too large";

/* The size is not known beforehand. NULL on failure, perhaps with ENOMEM. */
static char *decompress(const Elf_Data *compressed, size_t *size)
{
	lzma_stream stream = { .next_in = compressed->d_buf,
			       .avail_in = compressed->d_size };
	lzma_ret result =
		headroom_for(DECODER_MEMORY)
			? lzma_stream_decoder(&stream, DECODER_MEMORY, 0)
			: LZMA_MEM_ERROR;
	char *bytes = NULL;

	for (uint64_t room = (uint64_t)compressed->d_size * USUAL_RATIO;
	     result == LZMA_OK && room && room <= DECOMPRESSED_MAX; room *= 2) {
		char *larger = headroom_for(room) ? realloc(bytes, room) : NULL;

		if (!larger)
			break;
		bytes = larger;
		stream.next_out = (uint8_t *)bytes + stream.total_out;
		stream.avail_out = room - stream.total_out;
		result = lzma_code(&stream, LZMA_FINISH);
	}
	*size = stream.total_out;
	lzma_end(&stream);
	if (result == LZMA_STREAM_END)
		return bytes;
	free(bytes);
	return NULL;
}
#else
static const char failure_reason[] = "this build lacks liblzma";

static char *decompress(const Elf_Data *compressed, size_t *size)
{
	(void)compressed;
	*size = 0;
	return NULL;
}
#endif

struct image *mini_debuginfo_open(struct image *image, const char **problem)
{
	GElf_Shdr header;
	Elf_Scn *section = image_section(image, ".gnu_debugdata", &header);

	if (!section || header.sh_type == SHT_NOBITS)
		return NULL;

	Elf_Data *compressed = image_section_data(image, section);
	size_t size;
	char *bytes = compressed ? decompress(compressed, &size) : NULL;
	struct image *mini =
		bytes ? image_from_bytes(bytes, size, IGNORE_ERROR) : NULL;

	if (!mini && errno == ENOMEM)
		no_memory_note();
	else if (!mini)
		*problem = failure_reason;
	return mini;
}
