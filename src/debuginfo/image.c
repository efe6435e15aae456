#include "debuginfo/image.h"

#include "base/file.h"
#include "base/headroom.h"
#include "base/util.h"
#include "base/worker.h"
#include "debuginfo/libdw_memory.h"

#include <errno.h>

enum {
	IDLE_IMAGES_MAX = 128, /* each costs GDB a descriptor */
	PAGE = 4096,
	AHEAD_ROOM = 512 << 20,
};

static struct image *loaded; /* newest first */

/* For changes to that list, which image_spoil_all reads from any thread. */
static pthread_mutex_t linking = PTHREAD_MUTEX_INITIALIZER;

static pthread_mutex_t turn = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void image_lock(void)
{
	pthread_mutex_lock(&turn);
}

void image_unlock(void)
{
	pthread_mutex_unlock(&turn);
}

static void set_link(struct image **link, struct image *image)
{
	pthread_mutex_lock(&linking);
	*link = image;
	pthread_mutex_unlock(&linking);
}

void image_spoil(struct image *image)
{
	image->spoilt = image->starved = true;
}

void image_spoil_all(void)
{
	pthread_mutex_lock(&linking);
	for (struct image *image = loaded; image; image = image->next)
		image_spoil(image);
	pthread_mutex_unlock(&linking);
}

static void wait_for_reader(struct image *image)
{
	if (image->is_reading)
		pthread_join(image->reader, NULL);
	image->is_reading = false;
}

static void image_free(struct image *image)
{
	wait_for_reader(image);
	array_fini(&image->holes);
	symbol_index_fini(&image->symbols);
	cfi_table_fini(&image->eh_frame);
	cfi_table_fini(&image->debug_frame);
	unit_index_fini(&image->units);
	class_index_fini(&image->classes);
	global_index_fini(&image->globals);
	dwarf_end(image->dwarf);
	split_dwarf_fini(&image->companions);
	elf_end(image->own_elf);
	elf_end(image->elf);
	unpacked_fini(&image->unpacked);
	unpacked_fini(&image->unpacked_dwarf);
	close_indirect(&image->fd);
	free(image->path);
	free(image->bytes);
	free(image);
}

static bool next_segment(struct image *image, int *index, GElf_Phdr *out)
{
	return image->elf && gelf_getphdr(image->elf, (*index)++, out);
}

static void read_build_id(struct image *image, const GElf_Phdr *segment)
{
	Elf_Data *notes = elf_getdata_rawchunk(
		image->elf, (int64_t)segment->p_offset, segment->p_filesz,
		segment->p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
	GElf_Nhdr note;
	size_t name;
	size_t body;

	for (size_t at = 0;
	     notes && (at = gelf_getnote(notes, at, &note, &name, &body));)
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
		    memcmp((char *)notes->d_buf + name, "GNU", 4) == 0) {
			image->build_id = (uint8_t *)notes->d_buf + body;
			image->build_id_size = note.n_descsz;
			image->build_id_at = segment->p_vaddr + body;
		}
}

bool image_add_hole(struct image *image, uint64_t end, uint64_t start)
{
	struct image_hole hole = { end + -end % PAGE, start - start % PAGE };

	return !end || hole.start >= hole.end || array_add(&image->holes, hole);
}

/* False means no memory. */
static bool read_segments(struct image *image)
{
	GElf_Phdr segment;

	image->start = image->data = UINT64_MAX;
	for (int index = 0; next_segment(image, &index, &segment);) {
		if (segment.p_type == PT_TLS)
			image->tls = segment;
		if (segment.p_type == PT_DYNAMIC)
			image->dynamic = segment.p_vaddr;
		if (segment.p_type == PT_NOTE && !image->debug_only)
			read_build_id(image, &segment);
		if (segment.p_type != PT_LOAD)
			continue;
		if (!image_add_hole(image, image->end, segment.p_vaddr))
			return false;
		if (segment.p_vaddr < image->start)
			image->start = segment.p_vaddr;
		if ((segment.p_flags & PF_W) && segment.p_vaddr < image->data)
			image->data = segment.p_vaddr;
		if (segment.p_vaddr + segment.p_memsz > image->end)
			image->end = segment.p_vaddr + segment.p_memsz;
	}
	return true;
}

/* Read the headers of IMAGE->elf, or free IMAGE and return NULL. */
static struct image *finish_opening(struct image *image, const char *name,
				    struct error *err)
{
	if (!image->elf || !gelf_getehdr(image->elf, &image->header)) {
		error_set(err, "%s is not an ELF file", name);
		image_free(image);
		return NULL;
	}

	GElf_Shdr text;

	if (image_section(image, ".text", &text)) {
		image->text = text.sh_addr;
		image->debug_only = text.sh_type == SHT_NOBITS;
	}
	if (read_segments(image))
		return image;
	error_no_memory(err);
	image_free(image);
	errno = ENOMEM;
	return NULL;
}

static struct image *image_new(struct error *err)
{
	struct image *image = calloc(1, sizeof(*image));

	if (!image) {
		error_no_memory(err);
		return NULL;
	}
	elf_version(EV_CURRENT);
	image->fd = -1;
	image->users = 1;
	return image;
}

/*
 * A stripped copy shares its build ID, so only the file itself is a safe key.
 */
static bool same_contents(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino &&
	       a->st_size == b->st_size &&
	       a->st_ctim.tv_sec == b->st_ctim.tv_sec &&
	       a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

/* Free idle images: the spoilt, those from STALE_PATH, and those past KEEP. */
static void evict(size_t keep, const char *stale_path)
{
	size_t idle = 0;

	for (struct image **link = &loaded; *link;) {
		struct image *image = *link;

		if (!image->users && (image->spoilt || ++idle > keep ||
				      string_is(stale_path, image->path))) {
			set_link(link, image->next);
			image_free(image);
		} else {
			link = &image->next;
		}
	}
}

static struct image *find_loaded(const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return NULL;
	for (struct image *image = loaded; image; image = image->next)
		if (!image->spoilt && same_contents(&image->status, &status))
			return image;
	return NULL;
}

struct image *image_open(const char *path, struct error *err)
{
	struct image *image = find_loaded(path);

	if (image) {
		image->users++;
		return image;
	}
	evict(IDLE_IMAGES_MAX, path);

	image = image_new(err);
	if (!image)
		return NULL;
	image->path = strdup(path);
	if (image->path)
		image->fd = file_open_regular(path, &image->status, err);
	else
		error_no_memory(err);
	if (image->fd < 0) {
		image_free(image);
		return NULL;
	}

	/* Without room to map it, libelf would lose parts of it in silence. */
	if (!headroom_for(image->status.st_size)) {
		error_set(err, "cannot read %s: out of memory", path);
		image_free(image);
		errno = ENOMEM;
		return NULL;
	}
	image->elf = elf_begin(image->fd, ELF_C_READ_MMAP, NULL);
	image = finish_opening(image, path, err);
	if (image) {
		image->next = loaded;
		set_link(&loaded, image);
	}
	return image;
}

struct image *image_from_bytes(char *bytes, size_t size, struct error *err)
{
	struct image *image = image_new(err);

	if (!image) {
		free(bytes);
		return NULL;
	}
	image->bytes = bytes;
	image->elf = elf_memory(bytes, size);
	return finish_opening(image, "the image in memory", err);
}

struct image *image_absent(uint64_t size, struct error *err)
{
	struct image *image = image_new(err);

	if (image)
		image->end = image->data = size;
	return image;
}

void image_release(struct image *image)
{
	if (!image || --image->users)
		return;
	if (!image->path)
		image_free(image);
	else if (image->spoilt)
		evict(IDLE_IMAGES_MAX, NULL);
}

void image_forget_unused(void)
{
	evict(0, NULL);
}

static Elf_Scn *find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names) != 0)
		return NULL;
	for (Elf_Scn *at = NULL; (at = elf_nextscn(elf, at));)
		if (gelf_getshdr(at, header) &&
		    string_is(elf_strptr(elf, names, header->sh_name), name))
			return at;
	return NULL;
}

Elf_Scn *image_section(struct image *image, const char *name, GElf_Shdr *header)
{
	return find_section(image->elf, name, header);
}

Elf_Data *image_section_data(struct image *image, Elf_Scn *section)
{
	errno = 0;

	Elf_Data *data = packed_unpack(image->elf, section, &image->unpacked)
				 ? elf_getdata(section, NULL)
				 : NULL;

	if (!data && errno == ENOMEM)
		image->starved = true;
	return data;
}

/* Return why it cannot be used, or NULL. */
static const char *open_dwarf(struct image *image, Elf *elf)
{
	if (!headroom_for(packed_total(elf)))
		return NULL;
	if (!packed_prepare_dwarf(elf, &image->unpacked_dwarf))
		return "it is damaged, or compressed in a way that this build "
		       "cannot read";
	image->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (errno != ENOMEM && image->dwarf &&
	    !split_dwarf_open(&image->companions, image->dwarf, image->fd))
		return "it names another file, which is no regular file";
	return NULL;
}

/* libdw passes over a section that it has no memory to unpack. */
static void begin_dwarf(struct image *image, Elf *elf)
{
	GElf_Shdr header;

	errno = 0;
	image->dwarf_refusal = open_dwarf(image, elf);
	if (errno == ENOMEM) {
		image->dwarf_refusal = NULL;
		image_spoil(image);
	} else if (image->dwarf) {
		image->lines = elf_getdata(
			find_section(elf, ".debug_line", &header)
				?: find_section(elf, ".zdebug_line", &header),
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
	struct error ignored;

	/* Two threads could each count on the same memory. */
	if (!image->dwarf_tried && image->fd >= 0 && headroom_for(AHEAD_ROOM))
		image->dwarf_tried = image->is_reading = worker_start(
			&image->reader, read_dwarf, image, &ignored);
}

Dwarf *image_dwarf(struct image *image)
{
	wait_for_reader(image);
	if (!image->dwarf_tried && image->elf)
		begin_dwarf(image, image->elf);
	image->dwarf_tried = true;
	libdw_memory_expire();
	if (image->spoilt)
		image->starved = true;
	return image->dwarf_refusal || image->spoilt ? NULL : image->dwarf;
}

const uint8_t *image_bytes(struct image *image, uint64_t address, size_t size)
{
	GElf_Phdr segment;
	size_t file_size;

	for (int index = 0;
	     !image->debug_only && next_segment(image, &index, &segment);) {
		const char *file = elf_rawfile(image->elf, &file_size);
		uint64_t skip = address - segment.p_vaddr;
		uint64_t offset = segment.p_offset + skip;

		if (file && segment.p_type == PT_LOAD &&
		    skip < segment.p_filesz &&
		    size <= segment.p_filesz - skip && offset < file_size &&
		    size <= file_size - offset)
			return (const uint8_t *)file + offset;
	}
	return NULL;
}
