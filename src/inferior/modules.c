#include "inferior/modules.h"

#include "inferior/file_match.h"
#include "inferior/link_map.h"

#include <errno.h>

enum {
	VDSO_SIZE_MAX = 1 << 16,
	ADDRESS_BITS_MIN = 39,
};

bool modules_can_use(struct target *target, const struct loaded_file *file)
{
	struct image *image = image_open_under("", file->source);
	bool usable = image && file_match_compare(target, file, image) !=
				       FILE_MATCH_DIFFERENT;

	image_release(image);
	return usable;
}

/*
 * GDB cannot locate a position-independent program if the core lacks its
 * headers, as QEMU's cores do. Locate and check it by the auxiliary vector.
 */
static bool place_program(struct target *target, struct image *image,
			  struct loaded_file *file)
{
	uint64_t bias = target->entry - image->header.e_entry;

	file->text = image->text + bias;
	return file->is_program && target->entry && bias % FIRST_PAGE == 0 &&
	       target->program_headers ==
		       bias + image->start + image->header.e_phoff &&
	       file_match_compare(target, file, image) != FILE_MATCH_DIFFERENT;
}

bool modules_add_file(struct target *target, const struct loaded_file *file,
		      struct error *err)
{
	struct image *image = image_open(file->source, err);

	if (image &&
	    file_match_compare(target, file, image) != FILE_MATCH_DIFFERENT)
		return target_add_image(target, image, file->path, file->text,
					file->is_program, err);

	struct loaded_file placed = *file;

	if (image && place_program(target, image, &placed)) {
		target->debugger_lacks_program = true;
		return target_add_image(target, image, file->path, placed.text,
					true, err);
	}
	if (image && file->is_program)
		file_match_reject_program(target, file, image, err);
	else if (image)
		error_set(err,
			  "%s is not the library that the target loaded: the "
			  "build IDs differ",
			  file->path);
	image_release(image);

	/* For a live process, /proc still has the right program. */
	if (file->is_program && target->kind != TARGET_PROCESS)
		return false;
	warnings_add(target->warnings, "%s", err->text);
	return true;
}

static bool add_vdso(struct target *target, struct error *err)
{
	char *bytes = malloc(VDSO_SIZE_MAX);
	size_t size = 0;

	if (!bytes)
		return error_no_memory(err);
	while (size < VDSO_SIZE_MAX && target_read(target, target->vdso + size,
						   bytes + size, FIRST_PAGE))
		size += FIRST_PAGE;

	struct image *image = image_from_bytes(bytes, size, err);

	/* Without the vDSO, a backtrace in it only lacks unwind rules. */
	return !image ||
	       target_add_image(target, image, "[vdso]",
				target->vdso + image->text - image->start,
				false, err);
}

static bool starts_with_elf(struct target *target, uint64_t address)
{
	char magic[SELFMAG];

	return target_read(target, address, magic, SELFMAG) &&
	       memcmp(magic, ELFMAG, SELFMAG) == 0;
}

/* A member of the ELF struct TYPE at ADDRESS, or 0. */
#define READ_MEMBER(target, address, type, member)                             \
	((target)->arch->word_size == 8                                        \
		 ? read_member(target,                                         \
			       (address) + offsetof(Elf64_##type, member),     \
			       sizeof((Elf64_##type){ 0 }.member))             \
		 : read_member(target,                                         \
			       (address) + offsetof(Elf32_##type, member),     \
			       sizeof((Elf32_##type){ 0 }.member)))

static uint64_t read_member(struct target *target, uint64_t address,
			    unsigned size)
{
	uint64_t value = 0;

	target_read_uint(target, address, size, &value);
	return value;
}

/* A placeholder for the file at START. Its headers in memory give its holes. */
static struct image *placeholder_at(struct target *target, uint64_t start,
				    uint64_t size, struct error *err)
{
	struct image *image = image_absent(size, err);

	if (!image || !starts_with_elf(target, start))
		return image;

	uint64_t at = start + READ_MEMBER(target, start, Ehdr, e_phoff);
	uint64_t step = READ_MEMBER(target, start, Ehdr, e_phentsize);
	uint64_t first = 0;
	uint64_t end = 0;

	for (uint64_t left = READ_MEMBER(target, start, Ehdr, e_phnum);
	     left && at - start < FIRST_PAGE; left--, at += step) {
		uint64_t address = READ_MEMBER(target, at, Phdr, p_vaddr);

		if (READ_MEMBER(target, at, Phdr, p_type) != PT_LOAD)
			continue;
		if (!end)
			first = address - address % FIRST_PAGE;
		no_memory_unless(image_add_hole(image, end, address - first));
		end = address - first + READ_MEMBER(target, at, Phdr, p_memsz);
	}
	return image;
}

/* Open PATH in the sysroot, or else SOURCE. NULL if neither can be read. */
static struct image *open_copy(const struct target *target, const char *path,
			       const char *source)
{
	struct image *image = target->sysroot && target->kind != TARGET_PROCESS
				      ? image_open_under(target->sysroot, path)
				      : NULL;

	return image ?: image_open_under("", source);
}

static bool add_library(struct target *target, const struct link_entry *entry,
			struct error *err)
{
	if (target_module_at(target, entry->dynamic))
		return true;

	struct image *image = open_copy(target, entry->path, entry->path);
	struct loaded_file file = { .text = image ? image->text + entry->bias
						  : 0 };

	if (image &&
	    target_wrap(target, image->dynamic + entry->bias) ==
		    entry->dynamic &&
	    file_match_compare(target, &file, image) != FILE_MATCH_DIFFERENT)
		return target_add_image(target, image, entry->path, file.text,
					false, err);
	image_release(image);

	/* Its code lies between its start and its dynamic section. */
	if (!entry->bias || entry->dynamic <= entry->bias ||
	    entry->dynamic - entry->bias > INT32_MAX)
		return true;
	image = placeholder_at(target, entry->bias,
			       entry->dynamic - entry->bias, err);
	return image && target_add_image(target, image, entry->path,
					 entry->bias, false, err);
}

static bool add_mapping(struct target *target, const struct mapping *mapping,
			struct error *err)
{
	bool is_program = target->program_headers >= mapping->start &&
			  target->program_headers < mapping->end;
	const struct module *known = target_module_at(target, mapping->start);

	if ((known && !known->image->debug_only) ||
	    !starts_with_elf(target, mapping->start))
		return true;

	/* A core's file may have been replaced, or be on another machine. */
	struct image *image = open_copy(target, mapping->path, mapping->source);

	if (!image && is_program && errno == ENOMEM)
		return error_no_memory(err);

	uint64_t bias =
		image ? mapping->start - (image->start & -(uint64_t)FIRST_PAGE)
		      : 0;
	enum file_match match =
		image ? file_match_compare_bytes(target, image, bias)
		      : FILE_MATCH_DIFFERENT;

	if (match == FILE_MATCH_DIFFERENT ||
	    (match == FILE_MATCH_UNKNOWN && target->kind == TARGET_CORE)) {
		image_release(image);
		image = placeholder_at(target, mapping->start,
				       mapping->end - mapping->start, err);
		bias = mapping->start;
	}
	return image && target_add_image(target, image, mapping->path,
					 image->text + bias, is_program, err);
}

bool modules_add_missing(struct target *target, struct error *err)
{
	array_each (mapping, &target->mappings)
		if (!add_mapping(target, mapping, err))
			return false;
	if (target->vdso && !target_module_at(target, target->vdso) &&
	    !add_vdso(target, err))
		return false;

	if (!target->mappings.count && !link_map_each(target, add_library, err))
		return false;

	/* A CPU that signs return addresses uses the bits above the highest. */
	uint64_t highest = UINT64_C(1) << (ADDRESS_BITS_MIN - 1);

	array_each (module, &target->modules)
		highest |= module->end - 1;
	array_each (thread, &target->threads)
		highest |= thread->regs.value[target->arch->sp] << 12 >> 12;
	if (target->arch->signs_returns)
		target->non_address_bits =
			~(UINT64_MAX >> __builtin_clzll(highest));
	return true;
}
