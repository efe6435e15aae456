/*
 * One ELF file, and the indexes that are built from it on first use. Addresses
 * here are the file's own; module.h adds the load bias.
 */
#pragma once

#include "base/no_memory.h"
#include "debuginfo/cfi_table.h"
#include "debuginfo/classes.h"
#include "debuginfo/globals.h"
#include "debuginfo/split_dwarf.h"
#include "debuginfo/symbols.h"
#include "debuginfo/units.h"

#include <elfutils/libdw.h>
#include <gelf.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

/* Addresses between two segments, which other mappings may take. */
struct image_hole {
	uint64_t start, end;
};

struct image {
	Elf *elf; /* NULL for a file that is absent */
	GElf_Ehdr header;
	uint64_t start, end; /* of all its loaded segments */
	uint64_t data;	     /* where its writable segments start */
	uint64_t dynamic;    /* where its dynamic section is, or 0 */
	uint64_t text;	     /* where .text is */
	bool debug_only;     /* a separate debug file: .text has no bytes */
	GElf_Phdr tls;	     /* zeroed if it has no thread-local data */

	ARRAY(struct image_hole) holes; /* by address */

	const uint8_t *build_id;
	size_t build_id_size; /* 0 if it has none */
	uint64_t build_id_at;

	struct symbol_index symbols;
	struct cfi_table eh_frame, debug_frame;
	struct unit_index units;
	struct class_index classes;
	struct global_index globals;

	/* Set by image_dwarf.c. Do not read these while IS_PREFETCHING. */
	Dwarf *dwarf;
	Elf_Data *lines;	   /* .debug_line, decompressed; or NULL */
	const char *dwarf_problem; /* why the DWARF is not used, or NULL */
	struct split_dwarf split;
	section_buffers dwarf_buffers;
	Elf *own_elf; /* the prefetching thread cannot share ELF */
	pthread_t prefetcher;
	bool dwarf_tried, is_prefetching;

	/* The rest is private to image.c and image_cache.c. */
	section_buffers buffers;
	atomic_bool incomplete;
	int fd;
	char *path, *bytes;
	struct stat status;
	unsigned users;
	struct image *next;
};

/*
 * Open PATH, or return NULL. A file stays loaded after image_release, and is
 * read again only if it changes. A lack of memory also sets the flag of
 * no_memory.h, since many callers take NULL to mean that the file is absent.
 */
struct image *image_open(const char *path, struct error *err);
void image_release(struct image *image);

/* Open PATH under the directory ROOT, which may be empty; or return NULL. */
struct image *image_open_under(const char *root, const char *path);

/* The image takes over BYTES, which came from malloc, even on failure. */
struct image *image_from_bytes(char *bytes, size_t size, struct error *err);

/* Make an image that stands for SIZE bytes of a file that we do not have. */
struct image *image_absent(uint64_t size, struct error *err);

/* Only for the cache: read a file that is not in it, and free an image. */
struct image *image_load(const char *path, struct error *err);
void image_free(struct image *image);

/* Record a hole from a segment's END to the next START. False: no memory. */
bool image_add_hole(struct image *image, uint64_t end, uint64_t start);

/*
 * Note that memory ran out in libdw, which may have kept partial results. The
 * DWARF is not used again, and the next image_open reads the file afresh.
 */
void image_mark_incomplete(struct image *image);
void image_mark_all_incomplete(void);

/* Free every image that is not in use. */
void image_forget_unused(void);

static inline bool image_big_endian(const struct image *image)
{
	return image->header.e_ident[EI_DATA] == ELFDATA2MSB;
}

/* NULL for an image that is not from a file. */
static inline const char *image_path(const struct image *image)
{
	return image->path;
}

/* Each returns NULL if the file has no such thing. */
Dwarf *image_dwarf(struct image *image);
const uint8_t *image_bytes(struct image *image, uint64_t address, size_t size);
Elf_Scn *image_find_section(Elf *elf, const char *name, GElf_Shdr *header);

static inline Elf_Scn *image_section(struct image *image, const char *name,
				     GElf_Shdr *header)
{
	return image_find_section(image->elf, name, header);
}

/* SECTION's contents, decompressed. A lack of memory sets errno to ENOMEM. */
Elf_Data *image_section_data(struct image *image, Elf_Scn *section);

/* Start a thread that decompresses the DWARF. For libc that takes 40 ms. */
void image_prefetch_dwarf(struct image *image);

/* Hold this lock during a lookup, which may build an index. It may nest. */
void image_lock(void);
void image_unlock(void);
