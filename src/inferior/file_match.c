#include "inferior/file_match.h"

#include "base/text.h"

enum {
	BUILD_ID_MAX = 64
};

/* Why IMAGE cannot have been loaded by any process, or NULL. */
static const char *why_not_loadable(const struct image *image)
{
	switch (image->header.e_type) {
	case ET_EXEC:
	case ET_DYN:
		return NULL;
	case ET_CORE:
		return "a core";
	case ET_REL:
		return "an object file";
	default:
		return "an ELF file of another type";
	}
}

struct build_id {
	const uint8_t *bytes;
	size_t size; /* 0 if there is none */
	uint64_t address;
};

/* A debug file's program headers do not lead to its note, but a section does.
 */
static struct build_id find_build_id(struct image *image)
{
	GElf_Shdr header;
	Elf_Scn *section =
		image->debug_only
			? image_section(image, ".note.gnu.build-id", &header)
			: NULL;
	Elf_Data *notes = section ? elf_getdata(section, NULL) : NULL;
	GElf_Nhdr note;
	size_t name;
	size_t body;

	if (notes && notes->d_buf &&
	    gelf_getnote(notes, 0, &note, &name, &body))
		return (struct build_id){ (uint8_t *)notes->d_buf + body,
					  note.n_descsz,
					  header.sh_addr + body };
	return (struct build_id){ image->build_id, image->build_id_size,
				  image->build_id_at };
}

enum file_match file_match_compare_bytes(struct target *target,
					 struct image *image, uint64_t bias)
{
	struct build_id id = find_build_id(image);
	const uint8_t *bytes = id.bytes;
	uint64_t address = id.address;
	size_t size = id.size;
	uint8_t loaded[FIRST_PAGE];

	if (why_not_loadable(image))
		return FILE_MATCH_DIFFERENT;
	if (!size) {
		address = image->start + image->header.e_phoff;
		size = (size_t)image->header.e_phnum *
		       image->header.e_phentsize;
		bytes = image_bytes(image, address, size);
	}
	if (!bytes || size > sizeof(loaded) ||
	    !target_read(target, address + bias, loaded, size))
		return FILE_MATCH_UNKNOWN;
	return memcmp(loaded, bytes, size) == 0 ? FILE_MATCH_SAME
						: FILE_MATCH_DIFFERENT;
}

enum file_match file_match_compare(struct target *target,
				   const struct loaded_file *file,
				   struct image *image)
{
	const struct arch *arch = target->arch;
	uint64_t bias = file->text - image->text;

	if (image->header.e_machine != arch->machine ||
	    image_big_endian(image) != target->big_endian ||
	    (image->header.e_ident[EI_CLASS] == ELFCLASS64) !=
		    (arch->word_size == 8))
		return FILE_MATCH_DIFFERENT;

	enum file_match verdict = file_match_compare_bytes(target, image, bias);

	/* GDB leaves a program that does not fit where nothing is mapped. */
	if (verdict == FILE_MATCH_UNKNOWN && file->is_program &&
	    target->entry &&
	    target_wrap(target, image->header.e_entry + bias) != target->entry)
		return FILE_MATCH_DIFFERENT;
	return verdict;
}

static void write_hex(const uint8_t *bytes, size_t size, struct text *out)
{
	for (size_t i = 0; i < size && i < BUILD_ID_MAX; i++)
		text_printf(out, "%02x", bytes[i]);
	if (!size)
		text_add(out, "unknown");
}

/* Look for the note itself, since the file's own headers are in doubt. */
static void write_loaded_build_id(struct target *target, uint64_t start,
				  struct text *out)
{
	uint8_t page[FIRST_PAGE];
	bool readable = target_read(target, start, page, sizeof(page));

	for (size_t at = 0; readable && at + 16 + BUILD_ID_MAX <= sizeof(page);
	     at += 4)
		if (bytes_load(page + at + 8, 4, target->big_endian) ==
			    NT_GNU_BUILD_ID &&
		    memcmp(page + at + 12, "GNU", 4) == 0) {
			write_hex(page + at + 16,
				  bytes_load(page + at + 4, 4,
					     target->big_endian),
				  out);
			return;
		}
	write_hex(NULL, 0, out);
}

bool file_match_reject_program(struct target *target,
			       const struct loaded_file *file,
			       struct image *image, struct error *err)
{
	struct build_id id = find_build_id(image);
	AUTO_TEXT struct text ids = { 0 };

	if (why_not_loadable(image))
		return error_set(
			err,
			"%s is %s, not a program; give the program that ran",
			file->path, why_not_loadable(image));
	if (image->header.e_machine != target->arch->machine)
		return error_set(err,
				 "the program %s does not match the %s: it is "
				 "for another CPU",
				 file->path,
				 target->kind == TARGET_CORE ? "core"
							     : "process");
	text_add(&ids, "its build ID is ");
	write_hex(id.bytes, id.size, &ids);
	text_add(&ids, ", and the target's is ");
	write_loaded_build_id(
		target, target->program_headers & -(uint64_t)FIRST_PAGE, &ids);
	return error_set(err, "the program %s does not match the %s: %s",
			 file->path,
			 target->kind == TARGET_CORE ? "core" : "process",
			 text_string(&ids));
}
