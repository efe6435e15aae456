#include "export/core/core_writer.h"

#include "base/file.h"
#include "base/interrupt.h"

struct sizes {
	size_t header, segment, section;
};

void core_writer_fini(struct core_writer *writer)
{
	notes_fini(&writer->notes);
	array_fini(&writer->segments);
}

static bool write_failed(const struct core_writer *writer, struct error *err)
{
	return interrupt_check(err) &&
	       error_set(err, "cannot write %s: %m", writer->path);
}

bool core_writer_write(const struct core_writer *writer, uint64_t offset,
		       const void *bytes, size_t size, struct error *err)
{
	if (lseek(writer->fd, (off_t)offset, SEEK_SET) < 0 ||
	    !file_write(writer->fd, bytes, size))
		return write_failed(writer, err);
	return interrupt_check(err);
}

/*
 * WIDTHS has a character for each of VALUES: `2` or `4` for that many bytes,
 * `w` for a word, or `-` to skip the value.
 */
static void add_fields(const struct target *target, const char *widths,
		       const uint64_t *values, struct text *out)
{
	for (; *widths; widths++, values++)
		if (*widths != '-')
			text_add_uint(out,
				      *widths == 'w'
					      ? target->arch->word_size
					      : (unsigned)(*widths - '0'),
				      target->big_endian, *values);
}

static void add_segment(const struct target *target, const GElf_Phdr *segment,
			uint64_t shift, struct text *out)
{
	/* ELF32 and ELF64 have p_flags in different places. */
	add_fields(target,
		   target->arch->word_size == 8 ? "44wwwww-w" : "4-wwwww4w",
		   (uint64_t[]){ segment->p_type, segment->p_flags,
				 segment->p_offset + shift, segment->p_vaddr,
				 segment->p_paddr, segment->p_filesz,
				 segment->p_memsz, segment->p_flags,
				 segment->p_align },
		   out);
}

/* A COUNT too large for the header goes into a section header at TABLE_END. */
static void add_header(const struct core_writer *writer,
		       const struct sizes *sizes, uint64_t count,
		       uint64_t table_end, struct text *out)
{
	const struct target *target = writer->target;
	size_t flags_at = EI_NIDENT + 8 + 3 * (size_t)target->arch->word_size;
	bool many = count >= PN_XNUM;

	text_add_bytes(out, writer->elf_header, EI_NIDENT);
	add_fields(target, "224www",
		   (uint64_t[]){ ET_CORE, target->arch->machine, EV_CURRENT, 0,
				 sizes->header, many ? table_end : 0 },
		   out);
	text_add_bytes(out, writer->elf_header + flags_at, 4);
	add_fields(target, "222222",
		   (uint64_t[]){ sizes->header, sizes->segment,
				 many ? PN_XNUM : count,
				 many ? sizes->section : 0, many, SHN_UNDEF },
		   out);
}

bool core_writer_write_headers(struct core_writer *writer, struct error *err)
{
	static const struct sizes classes[] = {
		{ sizeof(Elf32_Ehdr), sizeof(Elf32_Phdr), sizeof(Elf32_Shdr) },
		{ sizeof(Elf64_Ehdr), sizeof(Elf64_Phdr), sizeof(Elf64_Shdr) },
	};
	const struct target *target = writer->target;
	const struct sizes *sizes = &classes[target->arch->word_size == 8];
	uint64_t count = writer->segments.count + 1;
	uint64_t table_end = sizes->header + count * sizes->segment;
	GElf_Phdr notes = {
		.p_type = PT_NOTE,
		.p_offset = table_end + (count >= PN_XNUM ? sizes->section : 0),
		.p_filesz = writer->notes.bytes.length,
		.p_align = 4,
	};
	AUTO_TEXT struct text headers = { 0 };

	writer->data_at =
		(notes.p_offset + notes.p_filesz + CORE_WRITER_ALIGNMENT - 1) &
		-(uint64_t)CORE_WRITER_ALIGNMENT;

	uint64_t size = writer->data_at + writer->data_size;

	if (target_wrap(target, size) != size)
		return error_set(err, "a 32-bit core cannot be larger than 4 "
				      "GiB; the other formats still work");
	add_header(writer, sizes, count, table_end, &headers);
	add_segment(target, &notes, 0, &headers);
	array_each (segment, &writer->segments)
		add_segment(target, segment, writer->data_at, &headers);
	if (count >= PN_XNUM)
		add_fields(
			target, "44wwww44ww",
			(uint64_t[]){ 0, SHT_NULL, 0, 0, 0, 1, 0, count, 0, 0 },
			&headers);
	if (headers.failed)
		return error_no_memory(err);
	if (ftruncate(writer->fd, (off_t)size) != 0)
		return write_failed(writer, err);
	return core_writer_write(writer, 0, headers.data, headers.length,
				 err) &&
	       core_writer_write(writer, notes.p_offset,
				 writer->notes.bytes.data, notes.p_filesz, err);
}
