#include "export/core/notes.h"

void notes_fini(struct notes *notes)
{
	text_fini(&notes->bytes);
	array_fini(&notes->threads);
}

static void add_padded(struct text *out, const void *bytes, size_t size)
{
	text_add_bytes(out, bytes, size);
	text_add_bytes(out, "\0\0", note_padded(size) - size);
}

void notes_add(struct notes *notes, const char *owner, uint32_t type,
	       const void *body, size_t size)
{
	bool big_endian = notes->target->big_endian;

	text_add_uint(&notes->bytes, 4, big_endian, strlen(owner) + 1);
	text_add_uint(&notes->bytes, 4, big_endian, size);
	text_add_uint(&notes->bytes, 4, big_endian, type);
	add_padded(&notes->bytes, owner, strlen(owner) + 1);
	add_padded(&notes->bytes, body, size);
}

void notes_add_real(struct notes *notes, const char *owner, uint32_t type,
		    const void *body, size_t size)
{
	notes_add(notes, owner, type, body, size);
	notes_index(notes, owner, type,
		    (struct note_span){ notes->bytes.length - note_padded(size),
					size });
}

void notes_index(struct notes *notes, const char *owner, uint32_t type,
		 struct note_span body)
{
	const struct arch *arch = notes->target->arch;

	if (notes->bytes.failed || body.size > NOTE_BODY_MAX)
		return;
	if (string_is(owner, "LINUX") && notes->threads.count) {
		if (type && type == arch->pointer_note)
			array_last(&notes->threads)->pointer = body;
		if (type == NT_ARM_PAC_MASK)
			array_last(&notes->threads)->signature_masks = body;
	}
	if (!string_is(owner, "CORE") || type != NT_PRSTATUS ||
	    body.size < prstatus_size_min(arch))
		return;

	struct real_thread real = {
		.tid = bytes_load(notes->bytes.data + body.at +
					  prstatus_tid_at(arch),
				  4, notes->target->big_endian),
		.status = body,
	};

	no_memory_unless(array_add(&notes->threads, real));
}
