#include "gdb/markers.h"

#include "base/file.h"
#include "gdb/gdb.h"
#include "gdb/symbol_file.h"

#include <dwarf.h>

enum {
	MARKER_SIZE = 16,
	TEXT_SECTION = 1,
	STRING_SECTION = 4,
};

static const char strings[] = "\0.text\0.debug_frame\0.symtab\0.strtab"
			      "\0__morestack\0__coroutine_entry"
			      "\0__stale_frames_follow";

/* GDB reopens the object by its path, so its descriptor is never closed. */
struct object {
	const struct arch *arch;
	bool big_endian;
	uint64_t address;
	char path[FILE_OWN_PATH_MAX];
};

static ARRAY(struct object) objects;

/*
 * Markers usually lie at an unmapped high address. But on ARM and AArch64, GDB
 * ignores the CFI of code that it cannot read. It cannot read such an address
 * in a live process, nor in a core with pointer authentication. In those cases
 * the markers lie over the program's ELF header, which is never executed.
 */
uint64_t gdb_marker_start(const struct target *target, enum gdb_marker marker)
{
	unsigned machine = target->arch->machine;
	bool must_be_mapped =
		machine == EM_AARCH64 ||
		(machine == EM_ARM && target->kind != TARGET_CORE);
	uint64_t base = must_be_mapped
				? target_program(target)->start + MARKER_SIZE
				: target_wrap(target, -UINT64_C(0x1000));

	return base + (uint64_t)marker * MARKER_SIZE;
}

uint64_t gdb_marker_pc(const struct target *target, enum gdb_marker marker)
{
	return gdb_marker_start(target, marker) + MARKER_SIZE / 2;
}

static uint32_t string_offset(const char *string)
{
	return (const char *)memmem(strings, sizeof(strings), string,
				    strlen(string) + 1) -
	       strings;
}

/* One CIE that says "no return address", and an FDE for the entry marker. */
static void write_frame_info(const struct target *target, struct text *out)
{
	const struct arch *arch = target->arch;
	bool big = target->big_endian;
	const uint8_t cie[12] = {
		1, /* version */
		0, /* no augmentation */
		1,
		1, /* the factors for code and data */
		arch_return_column(arch),
		DW_CFA_def_cfa,
		arch->sp,
		16,
		DW_CFA_undefined,
		arch_return_column(arch),
	};

	text_add_uint(out, 4, big, 4 + sizeof(cie));
	text_add_uint(out, 4, big, UINT32_MAX);
	text_add_bytes(out, cie, sizeof(cie));
	text_add_uint(out, 4, big, 4 + 2 * arch->word_size);
	text_add_uint(out, 4, big, 0);
	text_add_uint(out, arch->word_size, big,
		      gdb_marker_start(target, MARKER_ENTRY));
	text_add_uint(out, arch->word_size, big, MARKER_SIZE);
}

static Elf_Data *add_section(Elf *elf, const char *name, GElf_Shdr header,
			     const void *bytes, size_t size)
{
	header.sh_name = string_offset(name);
	return symbol_file_add(elf, header, bytes, size);
}

static bool set_symbol(const struct target *target, Elf_Data *table,
		       enum gdb_marker marker, const char *name)
{
	return gelf_update_sym(
		table, 1 + (int)marker,
		&(GElf_Sym){
			.st_name = string_offset(name),
			.st_info = GELF_ST_INFO(STB_LOCAL, STT_FUNC),
			.st_shndx = TEXT_SECTION,
			.st_value = gdb_marker_start(target, marker),
			.st_size = MARKER_SIZE,
		});
}

static bool write_elf(const struct target *target, Elf *elf)
{
	static const char code[MARKER_COUNT * MARKER_SIZE];
	Elf64_Sym symbols[1 + MARKER_COUNT] = { 0 };
	AUTO_TEXT struct text frame_info = { 0 };

	write_frame_info(target, &frame_info);
	if (frame_info.failed)
		return false;

	GElf_Shdr text = {
		.sh_type = SHT_PROGBITS,
		.sh_flags = SHF_ALLOC | SHF_EXECINSTR,
		.sh_addr = gdb_marker_start(target, MARKER_BRIDGE),
	};
	GElf_Shdr symtab = { .sh_type = SHT_SYMTAB,
			     .sh_link = STRING_SECTION,
			     .sh_info = COUNT_OF(symbols) };
	size_t symtab_size =
		gelf_fsize(elf, ELF_T_SYM, COUNT_OF(symbols), EV_CURRENT);

	if (!add_section(elf, ".text", text, code, sizeof(code)) ||
	    !add_section(elf, ".debug_frame",
			 (GElf_Shdr){ .sh_type = SHT_PROGBITS },
			 frame_info.data, frame_info.length))
		return false;

	Elf_Data *table =
		add_section(elf, ".symtab", symtab, symbols, symtab_size);

	return table &&
	       set_symbol(target, table, MARKER_BRIDGE, "__morestack") &&
	       set_symbol(target, table, MARKER_ENTRY, "__coroutine_entry") &&
	       set_symbol(target, table, MARKER_STALE,
			  "__stale_frames_follow") &&
	       symbol_file_finish(elf, strings, sizeof(strings));
}

static const struct object *object_for(const struct target *target,
				       struct error *err)
{
	struct object made = { target->arch, target->big_endian,
			       gdb_marker_start(target, MARKER_BRIDGE), "" };

	array_each (object, &objects)
		if (object->arch == made.arch &&
		    object->address == made.address &&
		    object->big_endian == made.big_endian)
			return object;

	int fd = symbol_file_make(target, write_elf, made.path, err);

	if (fd < 0)
		return NULL;
	if (array_add(&objects, made))
		return array_last(&objects);
	(void)error_no_memory(err);
	close(fd);
	return NULL;
}

bool gdb_markers_own(const char *path)
{
	array_each (object, &objects)
		if (string_is(path, object->path))
			return true;
	return false;
}

bool gdb_markers_load(const struct target *target, struct error *err)
{
	AUTO_TEXT struct text found = { 0 };
	const struct object *object = object_for(target, err);

	if (!object ||
	    !gdb_capture(&found, err, "info symbol %#" PRIx64, object->address))
		return false;
	return strstr(text_string(&found), "__morestack in section") ||
	       gdb_capture(NULL, err, "with confirm off -- add-symbol-file %s",
			   object->path);
}
