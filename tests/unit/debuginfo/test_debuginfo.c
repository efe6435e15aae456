/* On this very program, where the compiler and libdw know the answers. */
#include "fake_file.h"
#include "unit.h"

#include "debuginfo/source_lines.h"
#include "debuginfo/types.h"

#include <dwarf.h>
#include <link.h>

struct sample {
	char tag;
	double weight;
	short counts[3];
};

static int note_bias(struct dl_phdr_info *info, size_t size, void *bias)
{
	(void)size;
	*(uint64_t *)bias = info->dlpi_addr;
	return 1;
}

static struct module own_module(void)
{
	struct error err;
	struct module module = { .image = image_open("/proc/self/exe", &err) };

	if (!module.image)
		abort();
	dl_iterate_phdr(note_bias, &module.bias);
	return module;
}

#define AUTO_MODULE CLEANUP(module_fini)

TEST(offsets_are_the_compilers)
{
	AUTO_MODULE struct module module = own_module();
	static struct sample sample __attribute__((used));
	uint64_t offset;
	Dwarf_Die type;

	REQUIRE(type_find(module.image, "test_debuginfo.c", "sample", &type));
	CU_ASSERT_EQUAL(dwarf_bytesize(&type), sizeof(sample));
	CU_ASSERT(type_member_offset(&type, "counts", &offset) &&
		  offset == offsetof(struct sample, counts));
	CU_ASSERT_FALSE(type_member_offset(&type, "absent", &offset));
	CU_ASSERT_FALSE(type_find(module.image, "unit.c", "sample", &type));
}

TEST(symbols_are_found_by_name_and_by_address)
{
	AUTO_MODULE struct module module = own_module();
	uint64_t address = (uintptr_t)unit_random;
	struct symbol symbol;

	CU_ASSERT(module_symbol_named(&module, "unit_random", &symbol) &&
		  symbol.address == address);
	CU_ASSERT(module_symbol_at(&module, address + 1, &symbol) &&
		  string_is(symbol.name, "unit_random"));
	CU_ASSERT_FALSE(module_symbol_named(&module, "unit_rando", &symbol));
	CU_ASSERT_FALSE(module_symbol_at(&module, module.bias, &symbol));
}

static __attribute__((noinline)) uint64_t call_site(unsigned line,
						    unsigned *out)
{
	*out = line;
	return (uintptr_t)__builtin_return_address(0) - 1;
}

static inline __attribute__((always_inline)) uint64_t inlined(unsigned *line)
{
	return call_site(__LINE__, line);
}

TEST(an_inlined_call_has_two_places)
{
	AUTO_MODULE struct module module = own_module();
	CLEANUP(source_places_fini) struct source_places places;
	unsigned inner_line;
	uint64_t address = inlined(&inner_line);
	unsigned outer_line = __LINE__ - 1;

	REQUIRE(source_places_init(&places, &module, address, true));
	REQUIRE(places.list.count == 2);

	const struct source_place *inner = &places.list.items[0];
	const struct source_place *outer = &places.list.items[1];

	CU_ASSERT(string_is(inner->function, "inlined") && inner->inlined);
	CU_ASSERT(string_is(outer->function, __func__) && !outer->inlined);
	CU_ASSERT(inner->line == inner_line && outer->line == outer_line);
	CU_ASSERT_STRING_EQUAL(path_name(outer->file), "test_debuginfo.c");
}

static void compare_with_libdw(const struct cfi_row *row, Dwarf_Frame *frame)
{
	Dwarf_Op room[3];
	Dwarf_Op *ops;
	size_t count;

	REQUIRE(dwarf_frame_cfa(frame, &ops, &count) == 0 && count);
	CU_ASSERT_EQUAL(row->cfa.kind == CFI_IS_REGISTER,
			count == 1 && ops[0].atom == DW_OP_bregx);
	if (row->cfa.kind == CFI_IS_REGISTER)
		CU_ASSERT(ops[0].number == row->cfa.reg &&
			  (int64_t)ops[0].number2 == row->cfa.offset);

	for (int reg = 0; reg < REGS_GENERAL; reg++) {
		REQUIRE(dwarf_frame_register(frame, reg, room, &ops, &count) ==
			0);

		bool saved = count == 2 && ops[1].atom == DW_OP_plus_uconst;

		CU_ASSERT_EQUAL(row->regs[reg].kind == CFI_AT_OFFSET, saved);
		if (saved)
			CU_ASSERT_EQUAL(row->regs[reg].offset,
					(int64_t)ops[1].number);
	}
}

TEST(unwind_rules_are_those_of_libdw)
{
	AUTO_MODULE struct module module = own_module();
	Dwarf_CFI *cfi = dwarf_getcfi_elf(module.image->elf);
	GElf_Shdr text;
	size_t compared = 0;

	REQUIRE(cfi && image_section(module.image, ".text", &text));
	for (int round = 0; round < 20000; round++) {
		uint64_t address = text.sh_addr + unit_random() % text.sh_size;
		Dwarf_Frame *frame = NULL;
		struct cfi_row row;
		bool ours = module_cfi_at(&module, address + module.bias, &row);
		bool theirs = dwarf_cfi_addrframe(cfi, address, &frame) == 0;

		CU_ASSERT_EQUAL(ours, theirs);
		if (ours && theirs) {
			compare_with_libdw(&row, frame);
			compared++;
		}
		free(frame);
	}
	CU_ASSERT(compared > 10000);
	dwarf_cfi_end(cfi);
}

TEST(random_unwind_instructions_stay_in_bounds)
{
	size_t accepted = 0;

	for (int round = 0; round < 50000; round++) {
		uint8_t code[12] = { DW_CFA_def_cfa, 7, 8 };
		struct cfi_entry entry = {
			.own = { code, code + sizeof(code), false, false },
			.code_factor = 1,
			.data_factor = -8,
		};
		struct cfi_row row;

		for (size_t i = 3; i < sizeof(code); i++)
			code[i] = unit_random() % (round % 2 ? 0x17 : 0x100);
		if (!cfi_run(&entry, 1000, &row))
			continue;
		accepted++;
		for (int reg = 0; reg < REGS_GENERAL; reg++)
			if (row.regs[reg].kind >= CFI_AT_EXPRESSION)
				CU_ASSERT(row.regs[reg].code +
						  row.regs[reg].offset <=
					  code + sizeof(code));
	}
	CU_ASSERT(accepted > 1000);
}

TEST(a_struct_is_found_through_imports_that_loop)
{
	AUTO_FAKE struct fake fake;
	struct fake_file file = { .fake = &fake };
	Dwarf_Die type;

	fake_init(&fake, &arch_x86_64, false);

	uint64_t unit = fake_file_describe(
		&file, (struct fake_die){ DW_TAG_compile_unit, "a.c",
					  .has_children = true });
	uint64_t part = fake_file_describe(
		&file,
		(struct fake_die){ DW_TAG_partial_unit, .has_children = true });

	fake_file_describe(&file, (struct fake_die){ DW_TAG_structure_type,
						     "moved", .size = 24 });
	fake_file_describe(
		&file, (struct fake_die){ DW_TAG_imported_unit, .type = unit });
	fake_file_describe(&file, (struct fake_die){ 0 });
	fake_file_describe(
		&file, (struct fake_die){ DW_TAG_imported_unit, .type = part });
	fake_file_describe(&file, (struct fake_die){ 0 });
	fake_file_install(&file);

	struct image *image = target_program(fake.target)->image;

	CU_ASSERT(type_find(image, "a.c", "moved", &type) &&
		  dwarf_bytesize(&type) == 24);
	CU_ASSERT_FALSE(type_find(image, "a.c", "absent", &type));
}
