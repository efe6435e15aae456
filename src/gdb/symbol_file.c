#include "gdb/symbol_file.h"

Elf_Data *symbol_file_add(Elf *elf, GElf_Shdr header, const void *bytes,
			  size_t size)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = section ? elf_newdata(section) : NULL;

	if (!data || !gelf_update_shdr(section, &header))
		return NULL;
	data->d_buf = (void *)bytes;
	data->d_size = size;
	data->d_align = 1;
	data->d_type = header.sh_type == SHT_SYMTAB ? ELF_T_SYM : ELF_T_BYTE;
	return data;
}

bool symbol_file_finish(Elf *elf, const char *strings, size_t size)
{
	static const char name[] = ".strtab";
	GElf_Shdr table = { .sh_type = SHT_STRTAB,
			    .sh_name = (const char *)memmem(strings, size, name,
							    sizeof(name)) -
				       strings };
	GElf_Ehdr header;

	if (!symbol_file_add(elf, table, strings, size) ||
	    !gelf_getehdr(elf, &header))
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		header.e_shstrndx = elf_ndxscn(section);
	return gelf_update_ehdr(elf, &header) &&
	       elf_update(elf, ELF_C_WRITE) >= 0;
}

int symbol_file_make(const struct target *target,
		     symbol_file_writer *write_sections,
		     char path[FILE_OWN_PATH_MAX], struct error *err)
{
	GElf_Ehdr header = target_program(target)->image->header;
	int fd = file_in_memory("", 0, path, err);

	if (fd < 0)
		return -1;

	Elf *elf = elf_begin(fd, ELF_C_WRITE, NULL);

	header.e_type = ET_EXEC;
	header.e_entry = header.e_phoff = header.e_phnum = 0;

	bool is_written = elf && gelf_newehdr(elf, header.e_ident[EI_CLASS]) &&
			  gelf_update_ehdr(elf, &header) &&
			  write_sections(target, elf);

	elf_end(elf);
	if (is_written)
		return fd;
	error_set(err, "cannot make a symbol file for GDB: %s", elf_errmsg(-1));
	close(fd);
	return -1;
}
