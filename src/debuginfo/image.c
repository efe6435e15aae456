#include "debuginfo/image.h"

#include "base/file.h"
#include "base/headroom.h"

#include <errno.h>

enum { PAGE = 4096 };

void image_free(struct image *image)
{
	if (image->is_prefetching)
		pthread_join(image->prefetcher, NULL);
	array_fini(&image->holes);
	symbol_index_fini(&image->symbols);
	cfi_table_fini(&image->eh_frame);
	cfi_table_fini(&image->debug_frame);
	unit_index_fini(&image->units);
	class_index_fini(&image->classes);
	global_index_fini(&image->globals);
	dwarf_end(image->dwarf);
	split_dwarf_fini(&image->split);
	elf_end(image->own_elf);
	elf_end(image->elf);
	array_fini_owned(&image->buffers);
	array_fini_owned(&image->dwarf_buffers);
	close_indirect(&image->fd);
	free(image->path);
	free(image->bytes);
	free(image);
}

static bool next_segment(struct image *image, int *index, GElf_Phdr *out)
{
	return image->elf && gelf_getphdr(image->elf, (*index)++, out);
}

static void read_build_id(struct image *image, const GElf_Phdr *segment)
{
	Elf_Data *notes = elf_getdata_rawchunk(
		image->elf, (int64_t)segment->p_offset, segment->p_filesz,
		segment->p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
	GElf_Nhdr note;
	size_t name;
	size_t body;

	for (size_t at = 0;
	     notes && (at = gelf_getnote(notes, at, &note, &name, &body));)
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
		    memcmp((char *)notes->d_buf + name, "GNU", 4) == 0) {
			image->build_id = (uint8_t *)notes->d_buf + body;
			image->build_id_size = note.n_descsz;
			image->build_id_at = segment->p_vaddr + body;
		}
}

bool image_add_hole(struct image *image, uint64_t end, uint64_t start)
{
	struct image_hole hole = { end + -end % PAGE, start - start % PAGE };

	return !end || hole.start >= hole.end || array_add(&image->holes, hole);
}

static bool read_segments(struct image *image, struct error *err)
{
	GElf_Phdr segment;

	image->start = image->data = UINT64_MAX;
	for (int index = 0; next_segment(image, &index, &segment);) {
		if (segment.p_type == PT_TLS)
			image->tls = segment;
		if (segment.p_type == PT_DYNAMIC)
			image->dynamic = segment.p_vaddr;
		if (segment.p_type == PT_NOTE && !image->debug_only)
			read_build_id(image, &segment);
		if (segment.p_type != PT_LOAD)
			continue;
		if (!image_add_hole(image, image->end, segment.p_vaddr))
			return error_no_memory(err);
		image->start = MIN(image->start, segment.p_vaddr);
		if (segment.p_flags & PF_W)
			image->data = MIN(image->data, segment.p_vaddr);
		image->end = MAX(image->end, segment.p_vaddr + segment.p_memsz);
	}
	return true;
}

static bool read_headers(struct image *image, const char *name,
			 struct error *err)
{
	GElf_Shdr text;

	if (!image->elf || !gelf_getehdr(image->elf, &image->header))
		return error_set(err, "%s is not an ELF file", name);
	if (image_section(image, ".text", &text)) {
		image->text = text.sh_addr;
		image->debug_only = text.sh_type == SHT_NOBITS;
	}
	return read_segments(image, err);
}

/* Free an IMAGE that could not be read, and keep the cause in errno. */
static struct image *discard(struct image *image)
{
	int cause = errno;

	image_free(image);
	errno = cause;
	return NULL;
}

static struct image *image_new(struct error *err)
{
	struct image *image = calloc(1, sizeof(*image));

	if (!image) {
		error_no_memory(err);
		return NULL;
	}
	elf_version(EV_CURRENT);
	image->fd = -1;
	image->users = 1;
	return image;
}

static bool map_file(struct image *image, const char *path, struct error *err)
{
	image->path = strdup(path);
	if (!image->path)
		return error_no_memory(err);
	image->fd = file_open_regular(path, &image->status, err);
	if (image->fd < 0)
		return false;

	/* If libelf cannot map the file, it silently loses parts of it. */
	if (!headroom_for(image->status.st_size))
		return error_no_memory(err);
	image->elf = elf_begin(image->fd, ELF_C_READ_MMAP, NULL);
	return read_headers(image, path, err);
}

struct image *image_load(const char *path, struct error *err)
{
	struct image *image = image_new(err);

	return !image || map_file(image, path, err) ? image : discard(image);
}

struct image *image_from_bytes(char *bytes, size_t size, struct error *err)
{
	struct image *image = image_new(err);

	if (!image) {
		free(bytes);
		return NULL;
	}
	image->bytes = bytes;
	image->elf = elf_memory(bytes, size);
	return read_headers(image, "the image in memory", err) ? image
							       : discard(image);
}

struct image *image_absent(uint64_t size, struct error *err)
{
	struct image *image = image_new(err);

	if (image)
		image->end = image->data = size;
	return image;
}

Elf_Scn *image_find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names) != 0)
		return NULL;
	for (Elf_Scn *at = NULL; (at = elf_nextscn(elf, at));)
		if (gelf_getshdr(at, header) &&
		    string_is(elf_strptr(elf, names, header->sh_name), name))
			return at;
	return NULL;
}

Elf_Data *image_section_data(struct image *image, Elf_Scn *section)
{
	errno = 0;

	Elf_Data *data =
		section_decompress(image->elf, section, &image->buffers)
			? elf_getdata(section, NULL)
			: NULL;

	if (!data && errno == ENOMEM)
		no_memory_note();
	return data;
}

const uint8_t *image_bytes(struct image *image, uint64_t address, size_t size)
{
	GElf_Phdr segment;
	size_t file_size;

	for (int index = 0;
	     !image->debug_only && next_segment(image, &index, &segment);) {
		const char *file = elf_rawfile(image->elf, &file_size);
		uint64_t skip = address - segment.p_vaddr;
		uint64_t offset = segment.p_offset + skip;

		if (file && segment.p_type == PT_LOAD &&
		    skip < segment.p_filesz &&
		    size <= segment.p_filesz - skip && offset < file_size &&
		    size <= file_size - offset)
			return (const uint8_t *)file + offset;
	}
	return NULL;
}
