#include "export/core/threads.h"

#include "base/interrupt.h"
#include "coro/backtrace.h"

enum {
	/* Linux gives out no tid above 4,194,304. */
	TID_STEP = 10000000,

	/* ARM's status register, which follows the pc. */
	ARM_USER_MODE = 0x10,
	ARM_THUMB = 0x20,
};

/*
 * Find IDS unused tids, and return the number before them, or 0. The first try
 * succeeds unless the core is damaged.
 */
static int find_base(const struct notes *notes, size_t ids)
{
	for (uint64_t base = TID_STEP; base + ids < INT32_MAX;
	     base += TID_STEP) {
		const struct real_thread *below =
			array_floor(&notes->threads, base + ids);

		if (!below || below->tid <= base)
			return (int)base;
	}
	return 0;
}

/* If CORO has never run, its saved context would show its creator's frames. */
static bool read_regs(struct snapshot *snapshot, const struct coro *coro,
		      struct regs *out)
{
	const struct arch *arch = snapshot->runtime.target->arch;

	if (!coro->unstarted)
		return coro_read_context(&snapshot->runtime, coro, out);
	*out = (struct regs){ 0 };
	regs_set(out, arch->sp, coro->sp);
	return coro_read_start(&snapshot->runtime, coro, &out->value[REG_PC]);
}

/* Registers that a switch does not save become 0. Unknown slots are kept. */
static void store_regs(const struct target *target, struct regs *regs,
		       bool returned, uint8_t *slots)
{
	const struct arch *arch = target->arch;
	const struct reg_slots *order = &arch->prstatus;
	uint64_t pc = regs->value[REG_PC];

	/* After a real return the link register holds the pc. */
	if (returned && arch->link != REG_NONE)
		regs_set(regs, arch->link, pc);
	regs_set(regs, REG_PC, pc & ~target->non_address_bits);
	for (size_t i = 0; i < order->count; i++, slots += arch->word_size) {
		unsigned reg = order->regs[i];

		if (reg <= REG_PC)
			bytes_store(slots, arch->word_size, target->big_endian,
				    regs_has(regs, reg) ? regs->value[reg] : 0);
	}
	if (arch->has_thumb)
		bytes_store(slots, arch->word_size, target->big_endian,
			    ARM_USER_MODE | (pc & 1 ? ARM_THUMB : 0));
}

static const struct real_thread *
real_thread_of(const struct notes *notes, const struct scheduler *scheduler)
{
	const struct real_thread *real =
		scheduler->thread
			? array_floor(&notes->threads,
				      (uint32_t)scheduler->thread->tid)
			: NULL;

	return real ?: notes->threads.items;
}

/* Give the newest thread a copy of a real thread's note, if there is one. */
static void repeat_note(struct notes *notes, uint32_t type,
			struct note_span original)
{
	uint8_t body[NOTE_BODY_MAX];

	if (!original.size)
		return;
	memcpy(body, notes->bytes.data + original.at, original.size);
	notes_add(notes, "LINUX", type, body, original.size);
}

/* False if CORO's registers cannot be read. */
static bool add_thread(struct notes *notes, struct snapshot *snapshot,
		       const struct coro *coro, uint64_t tid)
{
	const struct target *target = notes->target;
	const struct real_thread *real =
		real_thread_of(notes, snapshot_scheduler(snapshot, coro));
	size_t tid_at = prstatus_tid_at(target->arch);
	uint8_t body[NOTE_BODY_MAX];
	struct regs regs;

	if (!read_regs(snapshot, coro, &regs))
		return false;
	memcpy(body, notes->bytes.data + real->status.at, real->status.size);
	memset(body, 0, tid_at); /* it has received no signal */
	bytes_store(body + tid_at, 4, target->big_endian, tid);
	store_regs(target, &regs, !coro->unstarted,
		   body + prstatus_regs_at(target->arch));
	notes_add(notes, "CORE", NT_PRSTATUS, body, real->status.size);
	repeat_note(notes, target->arch->pointer_note, real->pointer);
	repeat_note(notes, NT_ARM_PAC_MASK, real->signature_masks);
	return true;
}

bool threads_add(struct notes *notes, const struct selection *chosen,
		 struct core_export *out, struct error *err)
{
	struct snapshot *snapshot = chosen->snapshot;
	uint8_t mark[4];

	if (!no_memory_check(err))
		return false;
	array_sort(&notes->threads, array_by_address);
	out->tid_base = find_base(notes, snapshot->coros.count);
	if (!notes->threads.count || !out->tid_base)
		return error_set(err,
				 "the core's notes on its OS threads are lost "
				 "or damaged, so no debugger could use the "
				 "exported core; the other formats still work");
	bytes_store(mark, sizeof(mark), notes->target->big_endian,
		    out->tid_base);
	notes_add(notes, NOTE_MARK_OWNER, NOTE_MARK_TYPE, mark, sizeof(mark));

	out->coroutines = 0;
	array_each (id, &chosen->ids) {
		const struct coro *coro = selection_coro(chosen, *id);

		if (!interrupt_check(err))
			return false;

		/* A coroutine that is on the CPU already has a real thread. */
		if (backtrace_uses_context(snapshot, coro)
			    ? add_thread(notes, snapshot, coro,
					 out->tid_base + *id)
			    : snapshot_scheduler(snapshot, coro)->thread !=
				      NULL)
			out->coroutines++;
		else
			warnings_add_damage(
				notes->target->warnings,
				"coroutine %#" PRIx64
				" has no thread, as its registers are missing",
				coro->address);
	}
	return no_memory_check(err);
}
