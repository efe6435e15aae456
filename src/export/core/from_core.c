#include "export/core/from_core.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "inferior/core/core.h"

enum {
	NOTES_SIZE_MAX = 1 << 30,
	BUFFER_SIZE = 1 << 16,
	COPY_AT_ONCE = 1 << 24, /* bytes between two checks for Ctrl-C */
};

/* Add bytes AT to END of the file. Only padding can be missing; add zeros. */
static void append(int fd, uint64_t at, uint64_t end, struct text *out)
{
	for (char buffer[BUFFER_SIZE]; at < end; at += sizeof(buffer)) {
		size_t size = MIN(end - at, sizeof(buffer));
		size_t got = file_read_at(fd, at, buffer, size);

		memset(buffer + got, 0, size - got);
		text_add_bytes(out, buffer, size);
	}
}

/* Copy the notes, up to any damage or the threads of an earlier export. */
static bool add_notes(struct from_core *from, const GElf_Phdr *segment,
		      struct error *err)
{
	struct notes *notes = &from->writer->notes;
	uint64_t end =
		MIN(segment->p_offset + segment->p_filesz, from->file_size);
	struct note note;

	for (uint64_t at = segment->p_offset, next = at;
	     at < end &&
	     note_read(notes->target, from->fd, &next, end, &note) &&
	     !note_is_mark(&note);
	     at = next) {
		size_t body_at = notes->bytes.length + (note.body_at - at);

		if (!interrupt_check(err))
			return false;
		if (notes->bytes.length + (next - at) > NOTES_SIZE_MAX)
			return error_set(
				err,
				"the core's notes are past the limit of %d "
				"MiB, so its headers are damaged",
				NOTES_SIZE_MAX >> 20);
		append(from->fd, at, next, &notes->bytes);
		notes_index(notes, note.owner, note.type,
			    (struct note_span){ body_at, note.full_size });
	}
	return true;
}

static bool add_segment(void *context, const GElf_Phdr *segment,
			struct error *err)
{
	struct from_core *from = context;

	if (segment->p_type == PT_NOTE)
		return add_notes(from, segment, err);
	if (segment->p_filesz) {
		from->start = MIN(from->start, segment->p_offset);
		from->end =
			MAX(from->end, segment->p_offset + segment->p_filesz);
	}
	return array_add(&from->writer->segments, *segment) ||
	       error_no_memory(err);
}

bool from_core_plan(struct from_core *from, struct core_writer *writer,
		    struct error *err)
{
	int fd = core_descriptor(writer->target);
	struct stat input;
	struct stat output;

	if (fstat(fd, &input) != 0)
		return error_set(err, "cannot read the core: %m");
	if (stat(writer->path, &output) == 0 && output.st_dev == input.st_dev &&
	    output.st_ino == input.st_ino)
		return error_usage(
			err,
			"%s is the core that is being read; name another file",
			writer->path);

	*from = (struct from_core){ writer, fd, input.st_size, UINT64_MAX, 0 };
	file_read_at(fd, 0, writer->elf_header, sizeof(writer->elf_header));
	if (!core_each_segment(writer->target, add_segment, from, err))
		return false;
	from->end = MIN(from->end, from->file_size);
	from->start =
		MIN(from->start, from->end) & -(uint64_t)CORE_WRITER_ALIGNMENT;
	writer->data_size = from->end - from->start;
	array_each (segment, &writer->segments)
		segment->p_offset -= MIN(segment->p_offset, from->start);
	return true;
}

static bool copy_extent(void *context, uint64_t at, uint64_t end,
			struct error *err)
{
	const struct from_core *from = context;
	const struct core_writer *writer = from->writer;
	char buffer[BUFFER_SIZE];

	while (at < end) {
		off_t source = (off_t)at;
		off_t destination = (off_t)(at - from->start + writer->data_at);
		ssize_t done = copy_file_range(from->fd, &source, writer->fd,
					       &destination,
					       MIN(end - at, COPY_AT_ONCE), 0);

		/*
		 * Some file systems cannot do that. A real error will repeat.
		 */
		if (done <= 0) {
			done = (ssize_t)file_read_at(
				from->fd, at, buffer,
				MIN(end - at, sizeof(buffer)));
			if (!done)
				return error_set(
					err,
					"the core has shrunk or cannot be read; load it again");
			if (!core_writer_write(writer, destination, buffer,
					       done, err))
				return false;
		}
		if (!interrupt_check(err))
			return false;
		at += done;
	}
	return true;
}

bool from_core_copy(const struct from_core *from, struct error *err)
{
	return core_each_extent(from->writer->target, from->start, from->end,
				copy_extent, (void *)from, err);
}
