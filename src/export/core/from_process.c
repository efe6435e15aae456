#include "export/core/from_process.h"

#include "base/interrupt.h"
#include "export/core/facts_note.h"
#include "export/core/process_notes.h"
#include "inferior/live/mapping_file.h"
#include "inferior/live/process.h"

enum {
	BUFFER_SIZE = 1 << 18,
	BLOCK_SIZE = 4096,
};

/* How much of a mapping goes into the core. */
enum dump {
	DUMP_NONE,
	DUMP_FIRST_PAGE,
	DUMP_TOUCHED, /* the pages that it has touched; the rest is zeros */
	DUMP_SHARED,  /* the pages that any process has touched */
	DUMP_WHOLE,
};

void from_process_fini(struct from_process *from)
{
	array_each (part, &from->parts)
		free((char *)part->region.path);
	array_fini(&from->parts);
	text_fini(&from->file_ranges);
	text_fini(&from->file_paths);
}

static bool is_off_limits(const struct region *region)
{
	return !region->readable || region->device || region->no_dump;
}

/* Debuggers read the build ID from an ELF file's first page. */
static bool starts_elf_file(struct target *target, const struct region *region)
{
	char magic[SELFMAG];

	return !region->offset && !region_is_anonymous(region) &&
	       target->memory->read(target->memory, region->start, magic,
				    SELFMAG) == SELFMAG &&
	       memcmp(magic, ELFMAG, SELFMAG) == 0;
}

/* Follows the kernel's default coredump_filter. */
static enum dump choose_dump(struct target *target, const struct region *region)
{
	bool nameless = region->shared && region_is_nameless(region);

	if (region->start == target->vdso)
		return DUMP_WHOLE;
	if (is_off_limits(region))
		return DUMP_NONE;
	if (!nameless && (region->shared || !region->written))
		return starts_elf_file(target, region) ? DUMP_FIRST_PAGE
						       : DUMP_NONE;
	if (region_is_vast(region)) {
		warnings_add(target->warnings,
			     "the %" PRIu64 " GiB mapped at %#" PRIx64
			     " are too large for a core, and were left out",
			     (region->end - region->start) >> 30,
			     region->start);
		return DUMP_NONE;
	}
	if (nameless)
		return DUMP_SHARED;
	return region_is_anonymous(region) ? DUMP_TOUCHED : DUMP_WHOLE;
}

static void add_word(const struct target *target, uint64_t value,
		     struct text *out)
{
	text_add_uint(out, target->arch->word_size, target->big_endian, value);
}

static void list_file(struct from_process *from, const struct region *region)
{
	const struct target *target = from->writer->target;

	from->file_count++;
	add_word(target, region->start, &from->file_ranges);
	add_word(target, region->end, &from->file_ranges);
	add_word(target, region->offset / target->page_size,
		 &from->file_ranges);
	text_add_bytes(&from->file_paths, region->path,
		       strlen(region->path) + 1);
}

static bool add_part(struct from_process *from, const struct region *region,
		     enum dump dump)
{
	struct process_part part = { *region, dump };

	part.region.path = strdup(region->path);
	if (part.region.path && array_add(&from->parts, part))
		return true;
	free((char *)part.region.path);
	return false;
}

static bool add_region(void *context, const struct region *region,
		       struct error *err)
{
	struct from_process *from = context;
	struct core_writer *writer = from->writer;
	enum dump dump = choose_dump(writer->target, region);
	GElf_Phdr segment = {
		.p_type = PT_LOAD,
		.p_flags = region->readable * PF_R | region->writable * PF_W |
			   region->executable * PF_X,
		.p_offset = writer->data_size,
		.p_vaddr = region->start,
		.p_memsz = region->end - region->start,
		.p_align = writer->target->page_size,
	};

	/* Omit a segment with no data and no file: GDB would show zeros. */
	if (*region->path)
		list_file(from, region);
	else if (dump == DUMP_NONE &&
		 (region->written || is_off_limits(region)))
		return true;
	if (dump != DUMP_NONE)
		segment.p_filesz = dump == DUMP_FIRST_PAGE
					   ? writer->target->page_size
					   : segment.p_memsz;
	writer->data_size += segment.p_filesz;
	return (array_add(&writer->segments, segment) &&
		add_part(from, region, dump)) ||
	       error_no_memory(err);
}

static void add_file_note(struct from_process *from)
{
	AUTO_TEXT struct text body = { 0 };

	add_word(from->writer->target, from->file_count, &body);
	add_word(from->writer->target, from->writer->target->page_size, &body);
	text_add_bytes(&body, from->file_ranges.data, from->file_ranges.length);
	text_add_bytes(&body, from->file_paths.data, from->file_paths.length);
	notes_add(&from->writer->notes, "CORE", NT_FILE, body.data,
		  body.length);
}

bool from_process_plan(struct from_process *from, struct core_writer *writer,
		       struct error *err)
{
	int tid = writer->target->threads.items[0].tid;

	from->writer = writer;
	if (process_read_file(writer->target->pid, tid, "exe",
			      writer->elf_header, sizeof(writer->elf_header)) !=
	    sizeof(writer->elf_header))
		return error_set(err, "process %d has exited",
				 writer->target->pid);
	writer->elf_header[EI_OSABI] = ELFOSABI_NONE;
	if (!process_notes_add(&writer->notes, err) ||
	    !proc_maps_each_region(tid, add_region, from, err))
		return false;
	add_file_note(from);
	facts_note_add(&writer->notes);
	return true;
}

struct copy {
	const struct core_writer *writer;
	uint8_t *buffer;
	uint64_t shift; /* add it to an address to get the file offset */
	int pagemap;
	uint64_t unreadable, needs_root; /* bytes that were not copied */
};

/* Blocks of zeros stay holes. */
static bool write_blocks(const struct copy *copy, uint64_t address, size_t size,
			 struct error *err)
{
	static const uint8_t zeros[BLOCK_SIZE];

	for (size_t at = 0, run = 0; at <= size; at += BLOCK_SIZE) {
		if (at < size &&
		    memcmp(copy->buffer + at, zeros, BLOCK_SIZE) != 0)
			continue;
		if (run < at &&
		    !core_writer_write(copy->writer,
				       address + run + copy->shift,
				       copy->buffer + run, at - run, err))
			return false;
		run = at + BLOCK_SIZE;
	}
	return interrupt_check(err);
}

static bool copy_range(void *context, uint64_t at, uint64_t end,
		       struct error *err)
{
	struct copy *copy = context;
	struct memory *memory = copy->writer->target->memory;

	while (at < end) {
		size_t size = memory->read(
			memory, at, copy->buffer,
			end - at < BUFFER_SIZE ? end - at : BUFFER_SIZE);

		size -= size % BLOCK_SIZE;
		if (!write_blocks(copy, at, size, err))
			return false;
		copy->unreadable += size ? 0 : BLOCK_SIZE;
		at += size ?: BLOCK_SIZE;
	}
	return true;
}

static bool copy_part(struct copy *copy, const struct process_part *part,
		      uint64_t size, struct error *err)
{
	const struct region *region = &part->region;
	int tid = copy->writer->target->threads.items[0].tid;

	if (part->dump == DUMP_TOUCHED)
		return proc_maps_each_touched(copy->pagemap, region, copy_range,
					      copy, err);
	if (part->dump == DUMP_SHARED)
		return mapping_file_each_written(tid, copy->pagemap, region,
						 copy_range, copy,
						 &copy->needs_root, err);
	return copy_range(copy, region->start, region->start + size, err);
}

bool from_process_copy(const struct from_process *from, struct error *err)
{
	const struct core_writer *writer = from->writer;
	const struct target *target = writer->target;
	AUTO_CLOSE int pagemap = process_open_file(
		target->pid, target->threads.items[0].tid, "pagemap");
	AUTO_FREE uint8_t *buffer = malloc(BUFFER_SIZE);
	struct copy copy = { .writer = writer,
			     .buffer = buffer,
			     .pagemap = pagemap };

	if (!buffer)
		return error_no_memory(err);
	for (size_t i = 0; i < writer->segments.count; i++) {
		const GElf_Phdr *segment = &writer->segments.items[i];

		copy.shift =
			writer->data_at + segment->p_offset - segment->p_vaddr;
		if (!copy_part(&copy, &from->parts.items[i], segment->p_filesz,
			       err))
			return false;
	}
	if (copy.needs_root)
		warnings_add_damage(
			target->warnings,
			"%" PRIu64 " KiB are zeros in the core: only root "
			"can read shared memory that the process has "
			"not used",
			copy.needs_root >> 10);
	if (copy.unreadable)
		warnings_add_damage(target->warnings,
				    "%" PRIu64
				    " bytes of the process could not be "
				    "read, and are zeros in the core",
				    copy.unreadable);
	return true;
}
