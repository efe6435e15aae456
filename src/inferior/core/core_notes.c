#include "inferior/core/core_notes.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "inferior/mapped_files.h"
#include "inferior/siginfo.h"

#include <jansson.h>

enum {
	NOTE_HEADER_SIZE = 12,
	FILE_NOTE_MAX = 1 << 26,
};

static uint64_t microseconds(const struct target *target,
			     const uint8_t *timeval)
{
	return target_word(target, timeval) * 1000000 +
	       target_word(target, timeval + target->arch->word_size);
}

static void add_thread(struct target *target, const struct note *note)
{
	const struct arch *arch = target->arch;

	if (note->size < prstatus_size_min(arch))
		return;

	const uint8_t *times = note->body + prstatus_tid_at(arch) + 16;
	struct os_thread thread = {
		.tid = (int)bytes_load(note->body + prstatus_tid_at(arch), 4,
				       target->big_endian),
		.user_us = microseconds(target, times),
		.system_us = microseconds(target,
					  times + 2 * (size_t)arch->word_size),
	};

	/* The kernel repeats the first thread's signal in every thread. */
	if (!target->threads.count)
		thread.signal.number =
			(int)bytes_load(note->body + 12, 2, target->big_endian);
	arch_load_regs(arch, &arch->prstatus,
		       note->body + prstatus_regs_at(arch), target->big_endian,
		       &thread.regs);
	no_memory_unless(array_add(&target->threads, thread));
}

static void set_pid(struct target *target, const struct note *note)
{
	if (note->size >= PRPSINFO_TAIL)
		target->pid =
			(int)bytes_load(note->body + note->size - PRPSINFO_TAIL,
					4, target->big_endian);
}

bool note_read(const struct target *target, int fd, uint64_t *offset,
	       uint64_t end, struct note *out)
{
	uint8_t bytes[NOTE_HEADER_SIZE + NOTE_NAME_MAX + NOTE_BODY_MAX];
	size_t got = file_read_at(fd, *offset, bytes, sizeof(bytes));
	struct cursor from = { bytes, bytes + got, target->big_endian, false };
	uint64_t name_size = cursor_uint(&from, 4);
	uint64_t size = cursor_uint(&from, 4);

	*out = (struct note){
		.type = cursor_uint(&from, 4),
		.body_at = *offset + NOTE_HEADER_SIZE + note_padded(name_size),
		.full_size = size,
	};
	*offset = out->body_at + note_padded(size);
	if (from.failed || !name_size || *offset > note_padded(end))
		return false;
	if (name_size > NOTE_NAME_MAX)
		return true;
	out->size = size > NOTE_BODY_MAX ? 0 : size;

	const uint8_t *name = cursor_take(&from, note_padded(name_size));
	const uint8_t *body = cursor_take(&from, out->size);

	if (!name || !body)
		return false;
	memcpy(out->owner, name, name_size);
	memcpy(out->body, body, out->size);
	return true;
}

/* NT_FILE: a count, a page size, three words for each mapping, then paths. */
static void add_files(struct target *target, int fd, const struct note *note)
{
	unsigned word = target->arch->word_size;

	if (note->full_size > FILE_NOTE_MAX) {
		warnings_add(target->warnings,
			     "the core's list of files is over the limit of %d "
			     "MiB, and was left out",
			     FILE_NOTE_MAX >> 20);
		return;
	}

	AUTO_FREE uint8_t *bytes = calloc(1, note->full_size + 1);

	if (!no_memory_unless(bytes))
		return;

	size_t size = file_read_at(fd, note->body_at, bytes, note->full_size);
	struct cursor ranges = { bytes, bytes + size, target->big_endian,
				 false };
	uint64_t count = cursor_uint(&ranges, word);

	cursor_take(&ranges, word);

	struct cursor paths = ranges;

	cursor_take(&paths, count < size ? count * 3 * word : UINT64_MAX);
	for (; count && cursor_more(&paths); count--) {
		const char *path = (const char *)paths.at;
		uint64_t start = cursor_uint(&ranges, word);
		uint64_t end = cursor_uint(&ranges, word);

		mappings_add(target, start, end, cursor_uint(&ranges, word),
			     path, path);
		cursor_take(&paths, strlen(path) + 1);
	}
}

/* A thread's other register sets follow its NT_PRSTATUS. */
static void set_thread_pointer(struct target *target, const struct note *note)
{
	const struct arch *arch = target->arch;

	if (arch->pointer_note && note->type == arch->pointer_note &&
	    target->threads.count &&
	    note->size >= (size_t)arch->pointer_at + arch->word_size)
		regs_set(&array_last(&target->threads)->regs,
			 REG_THREAD_POINTER,
			 target_word(target, note->body + arch->pointer_at));
}

static void read_facts(struct target *target, int fd, const struct note *note)
{
	AUTO_FREE char *text = note->full_size <= FILE_NOTE_MAX
				       ? malloc(note->full_size + 1)
				       : NULL;
	json_t *facts = text ? json_loadb(text,
					  file_read_at(fd, note->body_at, text,
						       note->full_size),
					  0, NULL)
			     : NULL;

	if (!target->saved_facts &&
	    json_integer_value(json_object_get(facts, "version")) ==
		    SAVED_FACTS_VERSION) {
		target->saved_facts = facts;
		return;
	}
	json_decref(facts);
	warnings_add(
		target->warnings,
		"the core's note on sockets and files is damaged, or is from a later stplugin, and was left out");
}

static void use_note(struct target *target, int fd, const struct note *note)
{
	if (string_is(note->owner, NOTE_MARK_OWNER) &&
	    note->type == NOTE_FACTS_TYPE)
		read_facts(target, fd, note);
	if (string_is(note->owner, "LINUX"))
		set_thread_pointer(target, note);
	if (!string_is(note->owner, "CORE"))
		return;
	if (note->type == NT_PRPSINFO)
		set_pid(target, note);
	if (note->type == NT_SIGINFO && note->size >= SIGINFO_SIZE &&
	    target->threads.count)
		array_last(&target->threads)->signal = siginfo_parse(
			target, target->arch->word_size, note->body);
	if (note->type == NT_AUXV)
		mappings_read_auxv(target, note->body, note->size);
	if (note->type == NT_FILE && !target->mappings.count)
		add_files(target, fd, note);
	if (note->type == NT_PRSTATUS)
		add_thread(target, note);
}

bool core_notes_read(struct target *target, int fd, uint64_t offset,
		     uint64_t size, struct error *err)
{
	uint64_t end = offset + size;
	size_t float_sets = 0;

	for (size_t count = 0; offset < end; count++) {
		struct note note;

		if (!interrupt_check(err))
			return false;
		if (count == NOTES_MAX ||
		    !note_read(target, fd, &offset, end, &note)) {
			warnings_add_damage(
				target->warnings,
				"the core's notes are damaged after the first "
				"%zu, so OS threads may be missing",
				count);
			target->threads_lost = true;
			break;
		}
		if (note_is_mark(&note)) {
			target->tid_base = (int)bytes_load(note.body, 4,
							   target->big_endian);
			break;
		}
		use_note(target, fd, &note);
		float_sets += note.type == NT_FPREGSET;
	}
	if (float_sets > target->threads.count) {
		warnings_add_damage(
			target->warnings,
			"the core's notes are damaged: the registers "
			"of some OS thread are missing");
		target->threads_lost = true;
	}
	return true;
}
