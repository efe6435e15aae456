#include "debuginfo/compressed_section.h"

#include "base/headroom.h"
#include "config.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

/* Zeroed if SECTION is not compressed. */
static GElf_Chdr header_of(Elf_Scn *section)
{
	GElf_Chdr header;

	return gelf_getchdr(section, &header) ? header : (GElf_Chdr){ 0 };
}

uint64_t sections_decompressed_size(Elf *elf)
{
	uint64_t total = 0;

	for (Elf_Scn *at = NULL; (at = elf_nextscn(elf, at));)
		total += header_of(at).ch_size;
	return total;
}

bool sections_use_zstd(Elf *elf)
{
	for (Elf_Scn *at = NULL; (at = elf_nextscn(elf, at));)
		if (header_of(at).ch_type == ELFCOMPRESS_ZSTD)
			return true;
	return false;
}

#ifdef HAVE_ZSTD
#include <zstd.h>

static bool decompress_zstd(Elf *elf, Elf_Scn *section, section_buffers *memory)
{
	size_t skip = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
	size_t size = header_of(section).ch_size;
	Elf_Data *raw = elf_rawdata(section, NULL);
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Shdr header;

	if (!size || !raw || !data || raw->d_size < skip ||
	    !gelf_getshdr(section, &header))
		return false;

	void *bytes = malloc(size);

	if (!bytes ||
	    ZSTD_decompress(bytes, size, (char *)raw->d_buf + skip,
			    raw->d_size - skip) != size ||
	    !array_add(memory, bytes)) {
		free(bytes);
		return false;
	}

	/* libdw reads RAW or DATA, depending on its version. */
	raw->d_buf = data->d_buf = bytes;
	raw->d_size = data->d_size = header.sh_size = size;
	raw->d_type = data->d_type = ELF_T_BYTE;
	header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
	return gelf_update_shdr(section, &header);
}
#else
static bool decompress_zstd(Elf *elf, Elf_Scn *section, section_buffers *memory)
{
	(void)elf;
	(void)memory;
	return elf_compress(section, 0, 0) >= 0;
}
#endif

bool section_decompress(Elf *elf, Elf_Scn *section, section_buffers *memory)
{
	GElf_Chdr header = header_of(section);

	if (!header.ch_size)
		return true;
	if (!headroom_for(header.ch_size))
		return false;
	return header.ch_type == ELFCOMPRESS_ZSTD
		       ? decompress_zstd(elf, section, memory)
		       : elf_compress(section, 0, 0) >= 0;
}

bool sections_decompress_for_libdw(Elf *elf, section_buffers *memory)
{
	for (Elf_Scn *at = NULL; (at = elf_nextscn(elf, at));)
		if (header_of(at).ch_type != ELFCOMPRESS_ZLIB &&
		    !section_decompress(elf, at, memory))
			return false;
	return true;
}
