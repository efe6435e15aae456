/* The notes of a core file: its threads, process ID and mapped files. */
#pragma once

#include "inferior/target.h"

/*
 * st_export writes this note after the real ones. It holds a 4-byte tid base.
 * The threads after it are coroutines, each with tid = base + its id.
 */
#define NOTE_MARK_OWNER "STPLUGIN"

enum {
	NOTE_MARK_TYPE = 0x434f524f,  /* some readers ignore the owner */
	NOTE_FACTS_TYPE = 0x46414354, /* JSON; see live/process_facts.h */
	SAVED_FACTS_VERSION = 1,
	NOTES_MAX = 1 << 22,
	NOTE_NAME_MAX = 12,
	NOTE_BODY_MAX = 1024, /* for the notes that we parse */

	/* struct elf_prpsinfo ends with four process IDs and two names. */
	PRPSINFO_NAME_SIZE = 16,
	PRPSINFO_ARGUMENTS_SIZE = 80,
	PRPSINFO_TAIL = 16 + PRPSINFO_NAME_SIZE + PRPSINFO_ARGUMENTS_SIZE,
};

struct note {
	uint32_t type;
	char owner[NOTE_NAME_MAX + 1];
	uint64_t body_at, full_size;
	uint8_t body[NOTE_BODY_MAX];
	size_t size; /* 0 if it is too large for BODY */
};

static inline uint64_t note_padded(uint64_t size)
{
	return (size + 3) & ~UINT64_C(3);
}

static inline bool note_is_mark(const struct note *note)
{
	return note->type == NOTE_MARK_TYPE &&
	       string_is(note->owner, NOTE_MARK_OWNER);
}

/*
 * struct elf_prstatus: 16 bytes about the signal, two signal masks, four
 * process IDs, four timevals, then the registers.
 */
static inline size_t prstatus_tid_at(const struct arch *arch)
{
	return 16 + 2 * (size_t)arch->word_size;
}

static inline size_t prstatus_regs_at(const struct arch *arch)
{
	return prstatus_tid_at(arch) + 16 + 8 * (size_t)arch->word_size;
}

static inline size_t prstatus_size_min(const struct arch *arch)
{
	return prstatus_regs_at(arch) + arch->prstatus.count * arch->word_size;
}

/* Read the note at *OFFSET, and advance *OFFSET. False if it is damaged. */
bool note_read(const struct target *target, int fd, uint64_t *offset,
	       uint64_t end, struct note *out);

/* Read the note segment at OFFSET in FD into TARGET, up to any damage. */
bool core_notes_read(struct target *target, int fd, uint64_t offset,
		     uint64_t size, struct error *err);
