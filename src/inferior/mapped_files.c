#include "inferior/mapped_files.h"

enum {
	/* Servers map many data files, but none loads this many libraries. */
	MAPPINGS_MAX = 4096,
	PAGE_SIZE_MAX = 1 << 18,
};

void mappings_add(struct target *target, uint64_t start, uint64_t end,
		  uint64_t offset, const char *path, const char *source)
{
	struct mapping *last =
		target->mappings.count ? array_last(&target->mappings) : NULL;

	if (end <= start || (last && start < last->end))
		return;
	if (last && offset && string_is(last->path, path))
		last->end = end;
	if (offset || target->mappings.count == MAPPINGS_MAX)
		return;

	struct mapping mapping = { start, end, strdup(path), strdup(source) };

	if (mapping.path && mapping.source &&
	    array_add(&target->mappings, mapping))
		return;
	free(mapping.path);
	free(mapping.source);
	no_memory_note();
}

void mappings_read_auxv(struct target *target, const uint8_t *bytes,
			size_t size)
{
	size_t word = target->arch->word_size;

	for (size_t at = 0; at + 2 * word <= size; at += 2 * word) {
		uint64_t type = target_word(target, bytes + at);
		uint64_t value = target_word(target, bytes + at + word);

		if (type == AT_PHDR)
			target->program_headers = value;
		else if (type == AT_ENTRY)
			target->entry = value;
		else if (type == AT_SYSINFO_EHDR)
			target->vdso = value;
		else if (type == AT_PAGESZ && value >= TARGET_BLOCK_SIZE &&
			 value <= PAGE_SIZE_MAX)
			target->page_size = value;
	}
}
