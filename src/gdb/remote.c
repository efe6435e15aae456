#include "gdb/remote.h"

#include "base/interrupt.h"
#include "gdb/dialect.h"
#include "gdb/gdb.h"
#include "gdb/hooks.h"

/* GDB reads all or nothing, so ask for a page at a time. */
static size_t remote_read(struct memory *memory, uint64_t address, void *buffer,
			  size_t size)
{
	size_t done = 0;

	(void)memory;
	while (done < size && !interrupt_pending) {
		size_t part = TARGET_BLOCK_SIZE -
			      (address + done) % TARGET_BLOCK_SIZE;

		if (part > size - done)
			part = size - done;
		if (!gdb_read(address + done, (char *)buffer + done, part,
			      IGNORE_ERROR))
			break;
		done += part;
	}
	return done;
}

static void remote_free(struct memory *memory)
{
	(void)memory;
}

/*
 * Read registers FIRST to LAST in THREAD's frame #0. Skip any without a name.
 */
static bool read_registers(const struct target *target, int thread,
			   unsigned first, unsigned last, struct regs *regs,
			   struct error *err)
{
	const char *const *names = target->arch->names;
	AUTO_TEXT struct text format = { 0 };
	AUTO_TEXT struct text list = { 0 };
	AUTO_TEXT struct text values = { 0 };

	for (unsigned reg = first; reg <= last; reg++)
		if (names[reg]) {
			text_add(&format, "%llx ");
			text_printf(&list, ", $%s", names[reg]);
		}
	gdb_hooks_suspend();

	bool ok = gdb_capture(
		&values, err,
		"%sthread apply %d -q frame apply level 0 -q printf \"%s\"%s",
		gdb_dialect->no_frame_limit, thread, text_string(&format),
		text_string(&list));

	gdb_hooks_resume();

	const char *at = text_string(&values);

	for (unsigned reg = first; ok && reg <= last; reg++) {
		char *end;

		if (!names[reg])
			continue;
		regs_set(regs, reg,
			 target_wrap(target, strtoull(at, &end, 16)));
		if (end == at)
			return error_set(err, "GDB shows no $%s", names[reg]);
		at = end;
	}
	return ok;
}

static bool add_thread(struct target *target, const struct gdb_thread *thread,
		       struct error *err)
{
	struct os_thread added = { .tid = thread->tid };
	struct regs pointer = { 0 };

	if (!read_registers(target, thread->number, 0, REG_PC, &added.regs,
			    err))
		return error_wrap(err,
				  "cannot read the registers of thread %d, "
				  "which must be stopped",
				  thread->number);
	if (target->arch->names[REG_THREAD_POINTER] &&
	    read_registers(target, thread->number, REG_THREAD_POINTER,
			   REG_THREAD_POINTER, &pointer, err))
		regs_set(&added.regs, REG_THREAD_POINTER,
			 pointer.value[REG_THREAD_POINTER]);
	return array_add(&target->threads, added) || error_no_memory(err);
}

bool gdb_remote_attach(struct target *target, const char *program,
		       const struct gdb_threads *threads, struct error *err)
{
	static struct memory memory = { .read = remote_read,
					.free = remote_free };

	if (gdb_dialect->is_old)
		return error_set(
			err, "a remote target needs " GDB_NEEDED
			     "; run the shell tool `stplugin` on its machine");

	struct image *image = image_open(program, err);
	bool ok = image && target_set_abi(target, image->header.e_ident,
					  image->header.e_machine, err);

	image_release(image);
	target->kind = TARGET_REMOTE;
	target->memory = &memory;
	array_each (thread, &threads->list)
		ok = ok && add_thread(target, thread, err);
	return ok;
}
