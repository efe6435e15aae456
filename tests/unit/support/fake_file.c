#include "fake_file.h"

#include <dwarf.h>

enum {
	UNIT_HEADER_SIZE = 11,
	HEADERS_SIZE = 256, /* the file's and the segments' */
	SECTION_NAMES = 1,
};

static unsigned word_of(const struct fake_file *file)
{
	return file->fake->target->arch->word_size;
}

/* SHAPE has a letter for each of VALUES: its bytes, a word, or none. */
static void add(const struct fake_file *file, struct text *out,
		const char *shape, const uint64_t *values)
{
	for (; *shape; shape++, values++)
		if (*shape != '-')
			text_add_uint(out,
				      *shape == 'w' ? word_of(file)
						    : (unsigned)(*shape - '0'),
				      file->fake->target->big_endian, *values);
}

#define ADD(file, out, shape, ...)                                             \
	add(file, out, shape, (const uint64_t[]){ __VA_ARGS__ })

static uint64_t add_name(struct fake_file *file, const char *name)
{
	text_add_bytes(&file->names, "", 1);

	uint64_t at = file->names.length;

	text_add(&file->names, name);
	return at;
}

void fake_file_define(struct fake_file *file, const char *name,
		      uint64_t address, uint64_t size)
{
	ADD(file, &file->symbols, word_of(file) == 8 ? "4--112ww" : "4ww112--",
	    add_name(file, name), address, size,
	    GELF_ST_INFO(STB_GLOBAL,
			 address < FAKE_MEMORY ? STT_FUNC : STT_OBJECT),
	    0, SHN_ABS, address, size);
}

/* As two bytes of LEB128, signed or not. */
static void add_leb(struct fake_file *file, struct text *out, uint64_t value)
{
	ADD(file, out, "11", value | 0x80, value >> 7 & 0x7f);
}

static void add_attribute(struct fake_file *file, unsigned name, unsigned form,
			  const char *shape, uint64_t value)
{
	ADD(file, &file->abbreviations, "11", name, form);
	add(file, &file->dies, shape, &value);
}

static void add_location(struct fake_file *file, const struct fake_die *die)
{
	if (die->tag == DW_TAG_member || die->tag == DW_TAG_inheritance) {
		add_attribute(file, DW_AT_data_member_location, DW_FORM_data2,
			      "2", die->offset);
	} else if (die->tag == DW_TAG_enumerator) {
		add_attribute(file, DW_AT_const_value, DW_FORM_data2, "2",
			      die->offset);
	} else if (die->tag == DW_TAG_subprogram) {
		add_attribute(file, DW_AT_frame_base, DW_FORM_exprloc, "1", 1);
		ADD(file, &file->dies, "1", DW_OP_call_frame_cfa);
	} else if (die->tag == DW_TAG_variable) {
		add_attribute(file, DW_AT_location, DW_FORM_exprloc, "1", 3);
		ADD(file, &file->dies, "1", DW_OP_fbreg);
		add_leb(file, &file->dies, die->offset);
	}
}

uint64_t fake_file_describe(struct fake_file *file, struct fake_die die)
{
	uint64_t at = UNIT_HEADER_SIZE + file->dies.length;

	if (!die.tag) {
		ADD(file, &file->dies, "1", 0);
		return at;
	}
	add_leb(file, &file->dies, ++file->die_count);
	add_leb(file, &file->abbreviations, file->die_count);
	ADD(file, &file->abbreviations, "11", die.tag, die.has_children);
	if (die.name) {
		add_attribute(file, DW_AT_name, DW_FORM_string, "", 0);
		text_add_bytes(&file->dies, die.name, strlen(die.name) + 1);
	}
	if (die.code)
		add_attribute(file, DW_AT_low_pc, DW_FORM_addr, "w", die.code);
	if (die.size)
		add_attribute(file, die.code ? DW_AT_high_pc : DW_AT_byte_size,
			      DW_FORM_data4, "4", die.size);
	if (die.type)
		add_attribute(file,
			      die.tag == DW_TAG_imported_unit ? DW_AT_import
							      : DW_AT_type,
			      DW_FORM_ref4, "4", die.type);
	if (die.tag == DW_TAG_class_type)
		add_attribute(file, DW_AT_containing_type, DW_FORM_ref4, "4",
			      at);
	add_location(file, &die);
	ADD(file, &file->abbreviations, "2", 0);
	return at;
}

struct section {
	const char *name;
	unsigned type;
	const struct text *contents;
};

static void add_segment(struct fake_file *file, struct text *out,
			GElf_Phdr segment)
{
	ADD(file, out, word_of(file) == 8 ? "44wwwww-w" : "4-wwwww4w",
	    segment.p_type, segment.p_flags, HEADERS_SIZE, segment.p_vaddr, 0,
	    segment.p_filesz, segment.p_memsz, segment.p_flags, 16);
}

static void add_headers(struct fake_file *file, uint64_t sections_at,
			uint64_t section_count, struct text *out)
{
	const struct target *target = file->fake->target;
	bool wide = word_of(file) == 8;

	text_add(out, ELFMAG);
	ADD(file, out, "11118", wide ? ELFCLASS64 : ELFCLASS32,
	    target->big_endian ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT, 0, 0);
	ADD(file, out, "224www4", ET_EXEC, target->arch->machine, EV_CURRENT, 0,
	    wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr), sections_at, 0);
	ADD(file, out, "222222", wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr),
	    wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr), 3,
	    wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr), section_count,
	    SECTION_NAMES);
	add_segment(file, out,
		    (GElf_Phdr){ PT_LOAD, PF_X, .p_vaddr = FAKE_CODE,
				 .p_filesz = file->code.length,
				 .p_memsz = FAKE_CODE_SIZE });
	add_segment(file, out,
		    (GElf_Phdr){ PT_LOAD, PF_W, .p_vaddr = FAKE_MEMORY,
				 .p_memsz = FAKE_DATA_SIZE });
	add_segment(file, out, (GElf_Phdr){ PT_TLS, .p_memsz = FAKE_TLS_SIZE });
	while (out->length < HEADERS_SIZE)
		ADD(file, out, "1", 0);
}

/* The code comes first in the file, and the names first in the table. */
static void write_file(struct fake_file *file, const struct section *sections,
		       size_t count, struct text *out)
{
	AUTO_TEXT struct text table = { 0 };
	AUTO_TEXT struct text body = { 0 };
	uint64_t names[16];
	uint64_t written = 1;

	for (size_t i = 0; i < count; i++)
		names[i] = add_name(file, sections[i].name ?: "");
	text_add_bytes(&file->names, "", 1);
	text_add_bytes(&body, file->code.data, file->code.length);
	ADD(file, &table, "44wwww44ww", 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
	for (size_t i = 0; i < count; i++) {
		const struct text *contents = sections[i].contents;
		bool loaded = contents == &file->code;

		while (body.length % 8)
			ADD(file, &body, "1", 0);
		if (!loaded && !contents->length)
			continue;
		ADD(file, &table, "44wwww44ww", names[i], sections[i].type, 0,
		    loaded ? FAKE_CODE : 0,
		    HEADERS_SIZE + (loaded ? 0 : body.length), contents->length,
		    SECTION_NAMES, 0, 1, 0);
		if (!loaded)
			text_add_bytes(&body, contents->data, contents->length);
		written++;
	}
	while (body.length % 8)
		ADD(file, &body, "1", 0);
	add_headers(file, HEADERS_SIZE + body.length, written, out);
	text_add_bytes(out, body.data, body.length);
	text_add_bytes(out, table.data, table.length);
}

void fake_file_install(struct fake_file *file)
{
	struct target *target = file->fake->target;
	AUTO_TEXT struct text unit = { 0 };
	const struct section sections[] = {
		{ ".strtab", SHT_STRTAB, &file->names },
		{ ".text", SHT_PROGBITS, &file->code },
		{ file->code_name, SHT_PROGBITS, &file->code },
		{ ".symtab", SHT_SYMTAB, &file->symbols },
		{ ".debug_frame", SHT_PROGBITS, &file->frames },
		{ ".debug_info", SHT_PROGBITS, &unit },
		{ ".debug_abbrev", SHT_PROGBITS, &file->abbreviations },
	};
	struct text bytes = { 0 };
	struct error err;

	if (file->dies.length) {
		ADD(file, &unit, "4241",
		    UNIT_HEADER_SIZE - 4 + file->dies.length, 4, 0,
		    word_of(file));
		text_add_bytes(&unit, file->dies.data, file->dies.length);
		ADD(file, &file->abbreviations, "1", 0);
	}
	write_file(file, sections, COUNT_OF(sections), &bytes);

	struct image *image = image_from_bytes(bytes.data, bytes.length, &err);

	module_fini(&target->modules.items[--target->modules.count]);
	if (!image ||
	    !target_add_image(target, image, "fake", FAKE_CODE, true, &err))
		abort();
	text_fini(&file->code);
	text_fini(&file->frames);
	text_fini(&file->symbols);
	text_fini(&file->names);
	text_fini(&file->dies);
	text_fini(&file->abbreviations);
}
