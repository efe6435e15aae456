/*
 * We parse the headers ourselves, because libelf rejects a truncated core. We
 * read with pread, because a mapped file that shrinks would kill GDB with
 * SIGBUS.
 */
#include "inferior/core/core.h"

#include "base/file.h"
#include "inferior/core/core_notes.h"

#include <errno.h>
#include <fcntl.h>

enum {
	SEGMENTS_MAX = 1 << 24,
	SEGMENTS_AT_ONCE = 1024,
};

struct segment {
	uint64_t address, size, offset;
	bool writable;
};

struct core {
	struct memory memory;
	int fd;
	uint64_t segments_at, sections_at; /* from the ELF header */
	uint64_t segment_count;
	size_t segment_size;
	uint64_t file_size;
	uint64_t notes_size;		   /* of the notes read so far */
	uint64_t full_size;		   /* according to the headers */
	uint64_t extent_start, extent_end; /* the last extent found */
	ARRAY(struct segment) segments;
};

static size_t core_read(struct memory *memory, uint64_t address, void *buffer,
			size_t size)
{
	struct core *core = (struct core *)memory;
	static __thread size_t hint;
	size_t done = 0;

	while (done < size) {
		uint64_t at = address + done;
		const struct segment *segment =
			array_floor_near(&core->segments, at, &hint);

		if (!segment || at - segment->address >= segment->size)
			break;

		uint64_t skip = at - segment->address;
		size_t part = MIN(size - done, segment->size - skip);
		size_t got = file_read_at(core->fd, segment->offset + skip,
					  (char *)buffer + done, part);

		done += got;
		if (got < part)
			break;
	}
	return done;
}

/* Visit the first SIZE bytes of SEGMENT, skipping a sparse file's holes. */
static bool visit_data(struct core *core, const struct segment *segment,
		       uint64_t size, range_visit *visit, void *context,
		       struct error *err)
{
	uint64_t shift = segment->address - segment->offset;
	uint64_t end = segment->offset + size;

	for (uint64_t at = segment->offset; at < end;) {
		off_t data = lseek(core->fd, (off_t)at, SEEK_DATA);

		if (data < 0 && errno == ENXIO)
			break;

		uint64_t start = data < 0 ? at : (uint64_t)data;

		if (start >= end)
			break;

		/* SEEK_HOLE is slow on a long extent, so reuse its result. */
		if (start < core->extent_start || start >= core->extent_end) {
			off_t hole = lseek(core->fd, (off_t)start, SEEK_HOLE);

			core->extent_start = start;
			core->extent_end = hole > (off_t)start
						   ? (uint64_t)hole
						   : core->file_size;
		}
		at = MIN(core->extent_end, end);
		if (!visit(context, start + shift, at + shift, err))
			return false;
	}
	return true;
}

/* How many of the SIZE bytes at OFFSET the file has. */
static uint64_t size_in_file(const struct core *core, uint64_t offset,
			     uint64_t size)
{
	return offset < core->file_size ? MIN(size, core->file_size - offset)
					: 0;
}

/* Bound the work: damaged headers could name the same bytes many times. */
static bool count_once(const struct core *core, uint64_t size, uint64_t *total,
		       struct error *err)
{
	*total += size;
	return *total <= core->file_size ||
	       error_set(
		       err,
		       "the core's segments overlap, so its headers are damaged");
}

static bool core_each_written(struct memory *memory, range_visit *visit,
			      void *context, struct error *err)
{
	struct core *core = (struct core *)memory;
	uint64_t total = 0;

	array_each (segment, &core->segments) {
		uint64_t size =
			size_in_file(core, segment->offset, segment->size);

		if (segment->writable &&
		    (!count_once(core, size, &total, err) ||
		     !visit_data(core, segment, size, visit, context, err)))
			return false;
	}
	return true;
}

static void core_free(struct memory *memory)
{
	struct core *core = (struct core *)memory;

	close_indirect(&core->fd);
	array_fini(&core->segments);
	free(core);
}

static GElf_Phdr parse_segment(const struct target *target,
			       const uint8_t *bytes)
{
	size_t word = target->arch->word_size;

	/* In both classes, p_offset is the second word. */
	return (GElf_Phdr){
		.p_type = bytes_load(bytes, 4, target->big_endian),
		.p_flags = bytes_load(bytes + (word == 8 ? 4 : 24), 4,
				      target->big_endian),
		.p_offset = target_word(target, bytes + word),
		.p_vaddr = target_word(target, bytes + 2 * word),
		.p_paddr = target_word(target, bytes + 3 * word),
		.p_filesz = target_word(target, bytes + 4 * word),
		.p_memsz = target_word(target, bytes + 5 * word),
		.p_align = target_word(target, bytes + (word == 8 ? 48 : 28)),
	};
}

/*
 * With over 65,534 segments, the count is in a section header at the end of the
 * file. If that is missing, assume that the program headers end where the first
 * segment's data starts.
 */
static uint64_t count_many_segments(struct target *target, struct core *core)
{
	uint8_t bytes[sizeof(Elf64_Phdr)];
	size_t info = target->arch->word_size == 8
			      ? offsetof(Elf64_Shdr, sh_info)
			      : offsetof(Elf32_Shdr, sh_info);

	if (core->sections_at &&
	    file_read_at(core->fd, core->sections_at + info, bytes, 4) == 4)
		return bytes_load(bytes, 4, target->big_endian);
	if (file_read_at(core->fd, core->segments_at, bytes,
			 core->segment_size) != core->segment_size)
		return PN_XNUM;
	return (parse_segment(target, bytes).p_offset - core->segments_at) /
	       core->segment_size;
}

static bool read_header(struct target *target, struct core *core,
			struct error *err)
{
	uint8_t bytes[sizeof(Elf64_Ehdr)];

	if (file_read_at(core->fd, 0, bytes, sizeof(bytes)) != sizeof(bytes) ||
	    memcmp(bytes, ELFMAG, SELFMAG) != 0)
		return error_set(err, "it is not an ELF file");

	struct cursor fields = { bytes + EI_NIDENT, bytes + sizeof(bytes),
				 bytes[EI_DATA] == ELFDATA2MSB, false };

	if (cursor_uint(&fields, 2) != ET_CORE)
		return error_set(err, "it is not a core file");
	if (!target_set_abi(target, bytes, cursor_uint(&fields, 2), err))
		return false;

	unsigned word = target->arch->word_size;

	cursor_take(&fields, 4 + word); /* e_version, e_entry */
	core->segments_at = cursor_uint(&fields, word);
	core->sections_at = cursor_uint(&fields, word);
	cursor_take(&fields, 8); /* e_flags, e_ehsize, e_phentsize */
	core->segment_count = cursor_uint(&fields, 2);
	core->segment_size =
		word == 8 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
	if (core->segment_count == PN_XNUM)
		core->segment_count = count_many_segments(target, core);
	if (core->segment_count > SEGMENTS_MAX)
		return error_set(err,
				 "it claims %" PRIu64
				 " segments, and the limit is %d",
				 core->segment_count, SEGMENTS_MAX);
	return true;
}

static bool add_segment(void *context, const GElf_Phdr *segment,
			struct error *err)
{
	struct target *target = context;
	struct core *core = (struct core *)target->memory;
	uint64_t end = segment->p_offset + segment->p_filesz;

	if (end < segment->p_offset ||
	    segment->p_vaddr + segment->p_filesz < segment->p_vaddr)
		return error_set(err, "its headers are damaged");
	target->region_count += segment->p_type == PT_LOAD;
	if (!segment->p_filesz)
		return true;
	core->full_size = MAX(core->full_size, end);
	if (segment->p_type == PT_NOTE)
		return count_once(core,
				  size_in_file(core, segment->p_offset,
					       segment->p_filesz),
				  &core->notes_size, err) &&
		       core_notes_read(target, core->fd, segment->p_offset,
				       segment->p_filesz, err);
	if (segment->p_type != PT_LOAD)
		return true;
	return array_add(&core->segments,
			 (struct segment){ segment->p_vaddr, segment->p_filesz,
					   segment->p_offset,
					   segment->p_flags & PF_W }) ||
	       error_no_memory(err);
}

bool core_each_segment(const struct target *target, segment_visit *visit,
		       void *context, struct error *err)
{
	const struct core *core = (struct core *)target->memory;
	uint8_t bytes[SEGMENTS_AT_ONCE * sizeof(Elf64_Phdr)];
	size_t size = core->segment_size;

	for (uint64_t i = 0; i < core->segment_count; i++) {
		size_t slot = i % SEGMENTS_AT_ONCE;
		uint64_t left = core->segment_count - i;
		size_t wanted = size * MIN(left, SEGMENTS_AT_ONCE);

		if (slot == 0 &&
		    file_read_at(core->fd, core->segments_at + i * size, bytes,
				 wanted) != wanted)
			return error_set(
				err,
				"it is truncated inside its headers, before any memory");

		GElf_Phdr segment = parse_segment(target, bytes + slot * size);

		if (!visit(context, &segment, err))
			return false;
	}
	return true;
}

static bool read_segments(struct target *target, struct core *core,
			  struct error *err)
{
	if (!core_each_segment(target, add_segment, target, err))
		return false;

	/* Every known writer sorts them already. */
	for (size_t i = 1; i < core->segments.count; i++)
		if (core->segments.items[i].address <
		    core->segments.items[i - 1].address) {
			array_sort(&core->segments, array_by_address);
			break;
		}
	return true;
}

int core_descriptor(const struct target *target)
{
	return ((struct core *)target->memory)->fd;
}

bool core_each_extent(const struct target *target, uint64_t start, uint64_t end,
		      range_visit *visit, void *context, struct error *err)
{
	const struct segment stretch = { .address = start, .offset = start };

	return visit_data((struct core *)target->memory, &stretch, end - start,
			  visit, context, err);
}

bool core_attach(struct target *target, const char *path, struct error *err)
{
	struct core *core = calloc(1, sizeof(*core));
	struct stat status;

	if (!core)
		return error_no_memory(err);
	core->memory = (struct memory){ .read = core_read,
					.each_written = core_each_written,
					.free = core_free };
	target->memory = &core->memory;
	target->kind = TARGET_CORE;

	core->fd = file_open_regular(path, &status, err);
	if (core->fd < 0)
		return false;
	core->file_size = status.st_size;
	target->core_mtime_us = status.st_mtim.tv_sec * UINT64_C(1000000) +
				status.st_mtim.tv_nsec / 1000;

	/* This makes reads 5% faster. It works only if we own the file. */
	fcntl(core->fd, F_SETFL, O_NOATIME);
	if (!read_header(target, core, err) ||
	    !read_segments(target, core, err))
		return error_wrap(err, "cannot read the core %s", path);

	target->truncated = core->full_size > core->file_size;
	if (target->truncated)
		warnings_add_damage(target->warnings,
				    "the core is truncated: %" PRIu64
				    " of its %" PRIu64 " bytes are missing",
				    core->full_size - core->file_size,
				    core->full_size);
	return true;
}
