/* Opening the DWARF of an image, now or on another thread. See image.h. */
#include "debuginfo/image.h"

#include "base/headroom.h"
#include "base/worker.h"
#include "debuginfo/libdw_memory.h"

#include <errno.h>

enum { PREFETCH_HEADROOM = 512 << 20 };

/* Return why the DWARF cannot be used, or NULL. The caller checks errno. */
static const char *open_dwarf(struct image *image, Elf *elf)
{
	if (!headroom_for(sections_decompressed_size(elf)))
		return NULL;
	if (!sections_decompress_for_libdw(elf, &image->dwarf_buffers))
		return "it is damaged, or compressed in a way that this build "
		       "cannot read";
	image->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (errno != ENOMEM && image->dwarf &&
	    !split_dwarf_open(&image->split, image->dwarf, image->fd))
		return "it refers to a file that is not a regular file";
	return NULL;
}

/* libdw silently skips a section if it has no memory to decompress it. */
static void begin_dwarf(struct image *image, Elf *elf)
{
	GElf_Shdr header;

	errno = 0;
	image->dwarf_problem = open_dwarf(image, elf);
	if (errno == ENOMEM) {
		image->dwarf_problem = NULL;
		image_mark_incomplete(image);
	} else if (image->dwarf) {
		image->lines = elf_getdata(
			image_find_section(elf, ".debug_line", &header)
				?: image_find_section(elf, ".zdebug_line",
						      &header),
			NULL);
	}
}

static void *read_dwarf(void *argument)
{
	struct image *image = argument;

	image->own_elf = elf_begin(image->fd, ELF_C_READ_MMAP, NULL);
	begin_dwarf(image, image->own_elf);
	return NULL;
}

void image_prefetch_dwarf(struct image *image)
{
	/* Ask for plenty: two threads could count on the same free memory. */
	if (!image->dwarf_tried && image->fd >= 0 &&
	    headroom_for(PREFETCH_HEADROOM))
		image->dwarf_tried = image->is_prefetching = worker_start(
			&image->prefetcher, read_dwarf, image, IGNORE_ERROR);
}

Dwarf *image_dwarf(struct image *image)
{
	if (image->is_prefetching)
		pthread_join(image->prefetcher, NULL);
	image->is_prefetching = false;
	if (!image->dwarf_tried && image->elf)
		begin_dwarf(image, image->elf);
	image->dwarf_tried = true;
	libdw_memory_expire();
	if (image->incomplete)
		no_memory_note();
	return image->dwarf_problem || image->incomplete ? NULL : image->dwarf;
}
