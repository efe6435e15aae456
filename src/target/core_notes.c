#include "target/core_notes.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "base/util.h"

enum {
	NOTES_MAX = 1 << 22,
	NOTE_HEADER_SIZE = 12,
	NOTE_NAME_MAX = 8,
	NOTE_BODY_MAX = 1024, /* of those that we read */
};

struct note {
	uint32_t type;
	char owner[NOTE_NAME_MAX + 1];
	uint8_t body[NOTE_BODY_MAX];
	size_t size;
};

/*
 * struct elf_prstatus: 16 bytes on the signal, two signal masks, four process
 * IDs, four timevals, then the registers.
 */
static bool add_thread(struct target *target, const struct note *note)
{
	const struct arch *arch = target->arch;
	size_t word = arch->word_size;
	size_t tid_at = 16 + 2 * word;
	size_t regs_at = tid_at + 16 + 8 * word;

	if (note->size < regs_at + arch->prstatus.count * word)
		return true;

	struct os_thread thread = {
		.tid = (int)bytes_load(note->body + tid_at, 4,
				       target->big_endian),
	};

	arch_load_regs(arch, &arch->prstatus, note->body + regs_at,
		       target->big_endian, &thread.regs);
	return array_add(&target->threads, thread);
}

/* struct elf_prpsinfo ends with four process IDs and 96 bytes of names. */
static void set_pid(struct target *target, const struct note *note)
{
	size_t from_end = 16 + 96;

	if (note->size >= from_end)
		target->pid =
			(int)bytes_load(note->body + note->size - from_end, 4,
					target->big_endian);
}

static uint64_t padded(uint64_t size)
{
	return (size + 3) & ~UINT64_C(3);
}

/* Read the note at *OFFSET, without its body if that is large. */
static bool read_note(const struct target *target, int fd, uint64_t *offset,
		      uint64_t end, struct note *out)
{
	uint8_t bytes[NOTE_HEADER_SIZE + NOTE_NAME_MAX + NOTE_BODY_MAX];
	size_t got = file_read_at(fd, *offset, bytes, sizeof(bytes));
	struct cursor from = { bytes, bytes + got, target->big_endian, false };
	uint64_t name_size = cursor_uint(&from, 4);
	uint64_t size = cursor_uint(&from, 4);

	*out = (struct note){ .type = cursor_uint(&from, 4) };
	*offset += NOTE_HEADER_SIZE + padded(name_size) + padded(size);
	if (from.failed || !name_size || *offset > padded(end))
		return false;
	if (name_size > NOTE_NAME_MAX || size > NOTE_BODY_MAX)
		return true;

	const uint8_t *name = cursor_take(&from, padded(name_size));
	const uint8_t *body = cursor_take(&from, size);

	if (!name || !body)
		return false;
	memcpy(out->owner, name, name_size);
	memcpy(out->body, body, size);
	out->size = size;
	return true;
}

bool core_notes_read(struct target *target, int fd, uint64_t offset,
		     uint64_t size, struct error *err)
{
	uint64_t end = offset + size;

	for (size_t count = 0; offset < end; count++) {
		struct note note;

		if (!interrupt_check(err))
			return false;
		if (count == NOTES_MAX ||
		    !read_note(target, fd, &offset, end, &note)) {
			caveats_missing(target->caveats,
					"the core's notes are damaged after "
					"the first %zu, so OS threads may be "
					"missing",
					count);
			break;
		}
		if (!string_is(note.owner, "CORE"))
			continue;
		if (note.type == NT_PRPSINFO)
			set_pid(target, &note);
		if (note.type == NT_PRSTATUS && !add_thread(target, &note))
			return error_no_memory(err);
	}
	return true;
}
