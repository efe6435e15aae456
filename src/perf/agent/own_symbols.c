#include "perf/agent/own_symbols.h"

#include "base/util.h"
#include "coro/functions.h"

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>

struct search {
	const char *const *names;
	uint64_t *addresses;
	size_t count;

	const char *file;
	size_t size;
	uint64_t bias;
	size_t modules_seen;
};

/* The loader ignores sections, so even a running file may have bad ones. */
static const void *part(const struct search *search, uint64_t offset,
			uint64_t size)
{
	return offset <= search->size && size <= search->size - offset
		       ? search->file + offset
		       : NULL;
}

static void search_table(struct search *search, const ElfW(Shdr) * table,
			 const ElfW(Shdr) * strings)
{
	const ElfW(Sym) *symbols =
		part(search, table->sh_offset, table->sh_size);
	const char *text = part(search, strings->sh_offset, strings->sh_size);

	if (!symbols || !text || !strings->sh_size ||
	    text[strings->sh_size - 1])
		return;
	for (size_t i = 0; i < table->sh_size / sizeof(*symbols); i++) {
		const ElfW(Sym) *symbol = &symbols[i];

		if (symbol->st_shndx == SHN_UNDEF ||
		    symbol->st_name >= strings->sh_size)
			continue;
		for (size_t j = 0; j < search->count; j++)
			if (string_is(text + symbol->st_name, search->names[j]))
				search->addresses[j] =
					symbol->st_value + search->bias;
	}
}

static void search_file(struct search *search)
{
	const ElfW(Ehdr) *header = part(search, 0, sizeof(*header));
	const ElfW(Shdr) *sections =
		header ? part(search, header->e_shoff,
			      header->e_shnum * sizeof(*sections))
		       : NULL;

	for (size_t i = 0; sections && i < header->e_shnum; i++)
		if ((sections[i].sh_type == SHT_SYMTAB ||
		     sections[i].sh_type == SHT_DYNSYM) &&
		    sections[i].sh_link < header->e_shnum)
			search_table(search, &sections[i],
				     &sections[sections[i].sh_link]);
}

static int search_module(struct dl_phdr_info *module, size_t size, void *data)
{
	struct search *search = data;
	/* The program is first. In glibc 2.17, the vDSO has no name either. */
	const char *path = search->modules_seen++ ? module->dlpi_name : NULL;

	(void)size;
	if (path && !string_starts(path_name(path), coro_library_prefix))
		return 0;

	AUTO_CLOSE int fd =
		open(path ?: "/proc/self/exe", O_RDONLY | O_CLOEXEC);
	off_t file_size = lseek(fd, 0, SEEK_END);
	void *file = file_size > 0 ? mmap(NULL, file_size, PROT_READ,
					  MAP_PRIVATE, fd, 0)
				   : MAP_FAILED;

	if (file == MAP_FAILED)
		return 0;
	search->file = file;
	search->size = file_size;
	search->bias = module->dlpi_addr;
	search_file(search);
	munmap(file, file_size);
	return 0;
}

void own_symbols_find(const char *const *names, uint64_t *addresses,
		      size_t count)
{
	struct search search = { .names = names,
				 .addresses = addresses,
				 .count = count };

	dl_iterate_phdr(search_module, &search);
}
