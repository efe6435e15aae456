#include "debuginfo/cfi_table.h"

#include "debuginfo/image.h"

#include <dwarf.h>
#include <errno.h>

static struct cursor cursor_over(const struct cfi_table *table,
				 const uint8_t *start, const uint8_t *end)
{
	return (struct cursor){ start, end,
				table->ident[EI_DATA] == ELFDATA2MSB, false };
}

static uint64_t read_number(const struct cfi_table *table, struct cursor *from,
			    unsigned encoding)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_absptr:
		return cursor_uint(
			from, table->ident[EI_CLASS] == ELFCLASS64 ? 8 : 4);
	case DW_EH_PE_uleb128:
		return cursor_uleb(from);
	case DW_EH_PE_sleb128:
		return cursor_sleb(from);
	case DW_EH_PE_udata2:
	case DW_EH_PE_udata4:
	case DW_EH_PE_udata8:
		return cursor_uint(from, 1U << ((encoding & 7) - 1));
	case DW_EH_PE_sdata2:
	case DW_EH_PE_sdata4:
	case DW_EH_PE_sdata8:
		return cursor_int(from, 1U << ((encoding & 7) - 1));
	default:
		from->failed = true;
		return 0;
	}
}

static uint64_t read_address(const struct cfi_table *table, struct cursor *from,
			     unsigned encoding)
{
	uint64_t here =
		table->address + (from->at - (uint8_t *)table->data->d_buf);
	uint64_t value = read_number(table, from, encoding);

	if ((encoding & 0xf0) == DW_EH_PE_pcrel)
		return here + value;
	if (encoding & 0xf0)
		from->failed = true;
	return value;
}

/* The encoding of addresses in CIE's entries, or DW_EH_PE_omit if unknown. */
static unsigned read_augmentation(const struct cfi_table *table,
				  const Dwarf_CIE *cie)
{
	if (!cie->augmentation[0])
		return DW_EH_PE_absptr;
	if (cie->augmentation[0] != 'z')
		return DW_EH_PE_omit;

	struct cursor data = cursor_over(table, cie->augmentation_data,
					 cie->augmentation_data +
						 cie->augmentation_data_size);

	for (const char *letter = cie->augmentation + 1; *letter; letter++) {
		if (*letter == 'R') {
			unsigned encoding = cursor_uint(&data, 1);

			return data.failed ? DW_EH_PE_omit : encoding;
		}
		if (*letter == 'L')
			cursor_take(&data, 1);
		if (*letter == 'P')
			read_number(table, &data, cursor_uint(&data, 1));
	}
	return DW_EH_PE_absptr;
}

/* Read the entry at *OFFSET, and advance *OFFSET. It is -1 after the last. */
static bool read_raw(const struct cfi_table *table, Dwarf_Off *offset,
		     Dwarf_CFI_Entry *out)
{
	Dwarf_Off at = *offset;

	*offset = (Dwarf_Off)-1;
	return at < table->data->d_size &&
	       dwarf_next_cfi(table->ident, table->data, table->is_eh, at,
			      offset, out) == 0;
}

/* As read_raw, but false for anything other than a valid FDE. */
static bool read_entry(const struct cfi_table *table, Dwarf_Off *offset,
		       struct cfi_entry *out)
{
	Dwarf_CFI_Entry own;
	Dwarf_CFI_Entry common;

	if (!read_raw(table, offset, &own) || dwarf_cfi_cie_p(&own))
		return false;

	Dwarf_Off common_offset = own.fde.CIE_pointer;

	if (!read_raw(table, &common_offset, &common) ||
	    !dwarf_cfi_cie_p(&common))
		return false;

	const Dwarf_CIE *cie = &common.cie;
	unsigned encoding = read_augmentation(table, cie);

	*out = (struct cfi_entry){
		.common = cursor_over(table, cie->initial_instructions,
				      cie->initial_instructions_end),
		.own = cursor_over(table, own.fde.start, own.fde.end),
		.code_factor = cie->code_alignment_factor,
		.data_factor = cie->data_alignment_factor,
		.return_column = cie->return_address_register,
		.signal_frame = strchr(cie->augmentation, 'S') != NULL,
	};
	out->start = read_address(table, &out->own, encoding);
	out->end = out->start + read_number(table, &out->own, encoding);
	if (cie->augmentation[0] == 'z')
		cursor_take(&out->own, cursor_uleb(&out->own));
	return !out->own.failed;
}

/* False if memory ran out. The index is then empty, to be built again. */
static bool build(struct cfi_table *table, struct image *image,
		  const char *name)
{
	GElf_Shdr header;
	Elf_Scn *section = image_section(image, name, &header);

	if (!section || header.sh_type == SHT_NOBITS)
		return true;
	table->data = image_section_data(image, section);
	if (!table->data)
		return errno != ENOMEM;
	if (!table->data->d_buf)
		return true;
	table->ident = image->header.e_ident;
	table->address = header.sh_addr;
	table->is_eh = string_is(name, ".eh_frame");

	for (Dwarf_Off next = 0; next != (Dwarf_Off)-1;) {
		Dwarf_Off offset = next;
		struct cfi_entry entry;

		/* The linker leaves code that it discarded at address 0. */
		if (!read_entry(table, &next, &entry) || !entry.start ||
		    entry.start >= entry.end)
			continue;
		if (!array_add(&table->index, (struct cfi_index_item){
						      entry.start, offset })) {
			cfi_table_fini(table);
			return no_memory_note();
		}
	}
	array_sort(&table->index, array_by_address);
	return true;
}

void cfi_table_fini(struct cfi_table *table)
{
	array_fini(&table->index);
}

bool cfi_table_find(struct cfi_table *table, struct image *image,
		    const char *section, uint64_t address,
		    struct cfi_entry *out)
{
	if (!table->built)
		table->built = build(table, image, section);

	const struct cfi_index_item *item = array_floor(&table->index, address);

	if (!item)
		return false;

	Dwarf_Off offset = item->offset;

	return read_entry(table, &offset, out) && address < out->end;
}
