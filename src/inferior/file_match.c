#include "inferior/file_match.h"

#include "debuginfo/build_id.h"

/* If no process could load IMAGE, say what it is. Otherwise NULL. */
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

/* In a separate debug file, only the section headers locate the note. */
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
	uint8_t loaded[FIRST_PAGE];

	if (why_not_loadable(image))
		return FILE_MATCH_DIFFERENT;
	if (!id.size) {
		id.address = image->start + image->header.e_phoff;
		id.size = (size_t)image->header.e_phnum *
			  image->header.e_phentsize;
		id.bytes = image_bytes(image, id.address, id.size);
	}
	if (!id.bytes || id.size > sizeof(loaded) ||
	    !target_read(target, id.address + bias, loaded, id.size))
		return FILE_MATCH_UNKNOWN;
	return memcmp(loaded, id.bytes, id.size) == 0 ? FILE_MATCH_SAME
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

	enum file_match match = file_match_compare_bytes(target, image, bias);

	/* GDB puts a wrong program at an address where nothing is mapped. */
	if (match == FILE_MATCH_UNKNOWN && file->is_program && target->entry &&
	    target_wrap(target, image->header.e_entry + bias) != target->entry)
		return FILE_MATCH_DIFFERENT;
	return match;
}

/* Search for the note, since the file's headers may be another build's. */
static char *format_loaded_build_id(struct target *target,
				    char out[BUILD_ID_TEXT_MAX])
{
	uint64_t start = target->program_headers & -(uint64_t)FIRST_PAGE;
	uint8_t page[FIRST_PAGE];
	bool readable = target_read(target, start, page, sizeof(page));

	for (const uint8_t *note = page;
	     readable && note + 16 + BUILD_ID_MAX <= page + sizeof(page);
	     note += 4)
		if (bytes_load(note + 8, 4, target->big_endian) ==
			    NT_GNU_BUILD_ID &&
		    memcmp(note + 12, "GNU", 4) == 0)
			return build_id_format(
				note + 16,
				bytes_load(note + 4, 4, target->big_endian),
				out);
	return build_id_format(NULL, 0, out);
}

bool file_match_reject_program(struct target *target,
			       const struct loaded_file *file,
			       struct image *image, struct error *err)
{
	struct build_id id = find_build_id(image);
	const char *kind = target->kind == TARGET_CORE ? "core" : "process";
	char in_file[BUILD_ID_TEXT_MAX];
	char loaded[BUILD_ID_TEXT_MAX];

	if (why_not_loadable(image))
		return error_set(
			err,
			"%s is %s, not a program; give the program that ran",
			file->path, why_not_loadable(image));
	if (image->header.e_machine != target->arch->machine)
		return error_set(err,
				 "the program %s does not match the %s: it is "
				 "for another CPU",
				 file->path, kind);
	return error_set(
		err,
		"the program %s does not match the %s: its build ID "
		"is %s, and the target's is %s",
		file->path, kind,
		*build_id_format(id.bytes, id.size, in_file) ? in_file
							     : "unknown",
		*format_loaded_build_id(target, loaded) ? loaded : "unknown");
}
