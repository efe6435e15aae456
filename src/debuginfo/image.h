/*
 * One ELF file, and the indexes that are built from it on first use. Addresses
 * here are the file's own; module.h adds the load bias.
 */
#pragma once

#include "base/error.h"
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
	uint64_t start, end; /* all that it loads */
	uint64_t data;	     /* where the part that it may write starts */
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
	atomic_bool starved; /* a lookup has failed for lack of memory */

	/* The rest is private to image.c. */
	Dwarf *dwarf;
	Elf_Data *lines;
	const char *dwarf_refusal;
	struct split_dwarf companions;
	struct unpacked unpacked, unpacked_dwarf; /* two threads fill these */
	bool dwarf_tried, is_reading;
	atomic_bool spoilt;
	int fd;
	Elf *own_elf; /* of the DWARF, where a thread has read that ahead */
	pthread_t reader;
	char *path, *bytes;
	struct stat status;
	unsigned users;
	struct image *next;
};

/*
 * Open PATH, or return NULL. Files stay loaded after their release, and are
 * read again only once they have changed.
 */
struct image *image_open(const char *path, struct error *err);

/*
 * Make an image of BYTES, which came from malloc and are ours even on failure.
 */
struct image *image_from_bytes(char *bytes, size_t size, struct error *err);

/* Make an image that stands for SIZE bytes of a file that we do not have. */
struct image *image_absent(uint64_t size, struct error *err);

/*
 * Note the whole pages from END, where a segment ends, to the START of the next
 * one. False means no memory.
 */
bool image_add_hole(struct image *image, uint64_t end, uint64_t start);

void image_release(struct image *image);

/*
 * A lack of memory may have left gaps in what is known of its DWARF. That is
 * not used again, and the next image_open reads the file afresh.
 */
void image_spoil(struct image *image);
void image_spoil_all(void);

/* Free every image that is not in use. */
void image_forget_unused(void);

static inline bool image_big_endian(const struct image *image)
{
	return image->header.e_ident[EI_DATA] == ELFDATA2MSB;
}

/* NULL for one that is not from a file. */
static inline const char *image_path(const struct image *image)
{
	return image->path;
}

/* Each returns NULL where the file has none. */
Elf_Scn *image_section(struct image *image, const char *name,
		       GElf_Shdr *header);
Dwarf *image_dwarf(struct image *image);
const uint8_t *image_bytes(struct image *image, uint64_t address, size_t size);

/* The contents of SECTION, unpacked. On a lack of memory, errno says so. */
Elf_Data *image_section_data(struct image *image, Elf_Scn *section);

/* The .debug_line that image_dwarf has unpacked, or NULL. */
static inline Elf_Data *image_lines(const struct image *image)
{
	return image->lines;
}

/* Why image_dwarf does not give the DWARF that it has, or NULL. */
static inline const char *image_dwarf_refusal(const struct image *image)
{
	return image->is_reading ? NULL : image->dwarf_refusal;
}

/* Whether libdw could not unpack some of its split units. */
static inline bool image_lacks_split_units(const struct image *image)
{
	return !image->is_reading && image->companions.has_packed_units;
}

/* Have a thread unpack its DWARF, which takes the C library's 40 ms. */
void image_prefetch_dwarf(struct image *image);

/* Indexes are built on first use, so two threads take turns. The calls nest. */
void image_lock(void);
void image_unlock(void);
