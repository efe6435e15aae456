#include "export/core/process_notes.h"

#include "inferior/live/process.h"

#include <signal.h>
#include <sys/procfs.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

enum {
	PRSTATUS_SIGNAL_AT = 12,

	/* x86's XSAVE area, up to the end of its x87, SSE and AVX parts. */
	XSTATE_ENABLED_AT = 464,
	XSTATE_IN_USE_AT = 512,
	XSTATE_SIZE = 832,
	XSTATE_PARTS = 7,
};

/* Register sets to try. The kernel refuses those that the ABI lacks. */
static const uint32_t other_sets[] = {
	NT_FPREGSET, NT_PRXFPREG, NT_X86_XSTATE,   NT_386_TLS,
	NT_ARM_VFP,  NT_ARM_TLS,  NT_ARM_PAC_MASK,
};

/* Read a register set, and return its size, or 0. */
static size_t read_set(int tid, uintptr_t type, void *buffer, size_t size)
{
	struct iovec set = { buffer, size };

	return ptrace(PTRACE_GETREGSET, tid, type, &set) == 0 ? set.iov_len : 0;
}

/* The signal that stopped TID, or 0 if the debugger stopped it. */
static int stop_signal(int tid)
{
	siginfo_t info;

	if (ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) != 0 ||
	    info.si_signo == SIGSTOP || info.si_signo == SIGTRAP)
		return 0;
	return info.si_signo;
}

/*
 * A thread in uninterruptible sleep does not stop, so few registers are known.
 */
static size_t write_known_registers(const struct target *target,
				    const struct os_thread *thread, uint8_t *to)
{
	const struct arch *arch = target->arch;

	for (size_t i = 0; i < arch->prstatus.count; i++)
		if (regs_has(&thread->regs, arch->prstatus.regs[i]))
			bytes_store(to + i * arch->word_size, arch->word_size,
				    target->big_endian,
				    thread->regs.value[arch->prstatus.regs[i]]);
	return regs_has(&thread->regs, REG_PC)
		       ? MAX(arch->prstatus.count * arch->word_size,
			     arch->word_size == sizeof(long)
				     ? sizeof(elf_gregset_t)
				     : 0)
		       : 0;
}

static bool add_status(struct notes *notes, const struct os_thread *thread,
		       struct error *err)
{
	int tid = thread->tid;
	const struct arch *arch = notes->target->arch;
	bool big_endian = notes->target->big_endian;
	uint8_t body[NOTE_BODY_MAX] = { 0 };
	size_t regs_at = prstatus_regs_at(arch);
	size_t size = read_set(tid, NT_PRSTATUS, body + regs_at,
			       sizeof(body) - regs_at - arch->word_size)
			      ?: write_known_registers(notes->target, thread,
						       body + regs_at);
	int signal = stop_signal(tid);

	if (!size)
		return error_set(
			err, "cannot read the registers of thread %d: %m", tid);
	bytes_store(body, 4, big_endian, signal);
	bytes_store(body + PRSTATUS_SIGNAL_AT, 2, big_endian, signal);
	bytes_store(body + prstatus_tid_at(arch), 4, big_endian, tid);
	bytes_store(body + regs_at + size, 4, big_endian,
		    true); /* pr_fpvalid */
	notes_add_real(notes, "CORE", NT_PRSTATUS, body,
		       regs_at + size + arch->word_size);
	return true;
}

/*
 * Keep only x87, SSE and AVX. The offsets of later parts depend on the CPU's
 * vendor, and GDB 13 shows no floating-point registers unless they are Intel's
 * offsets.
 */
static size_t trim_xstate(uint8_t *body, size_t size)
{
	bytes_store(body + XSTATE_ENABLED_AT, 8, false,
		    body[XSTATE_ENABLED_AT] & XSTATE_PARTS);
	bytes_store(body + XSTATE_IN_USE_AT, 8, false,
		    body[XSTATE_IN_USE_AT] & XSTATE_PARTS);
	return size < XSTATE_SIZE ? size : XSTATE_SIZE;
}

static void add_other_sets(struct notes *notes, int tid)
{
	uint8_t body[NOTE_BODY_MAX] = { 0 };

	for (size_t i = 0; i < COUNT_OF(other_sets); i++) {
		uint32_t type = other_sets[i];
		size_t size = read_set(tid, type, body, sizeof(body));

		if (type == NT_X86_XSTATE)
			size = trim_xstate(body, size);
		if (size)
			notes_add_real(notes,
				       type == NT_FPREGSET ? "CORE" : "LINUX",
				       type, body, size);
	}
}

static size_t read_file(const struct target *target, const char *name,
			void *buffer, size_t size)
{
	return process_read_file(target->pid, target->threads.items[0].tid,
				 name, buffer, size);
}

/* The offset of pr_pid, after 4 bytes of state, the flags, a uid and a gid. */
static size_t prpsinfo_tail_at(const struct arch *arch)
{
	bool short_ids = arch->machine == EM_386 || arch->machine == EM_ARM;

	return 2 * (size_t)arch->word_size + (short_ids ? 4 : 8);
}

static void add_names(struct notes *notes)
{
	const struct target *target = notes->target;
	char body[NOTE_BODY_MAX] = { 0, 't' };
	size_t tail_at = prpsinfo_tail_at(target->arch);
	char *arguments =
		body + tail_at + PRPSINFO_TAIL - PRPSINFO_ARGUMENTS_SIZE;
	char *name = arguments - PRPSINFO_NAME_SIZE;
	size_t size = read_file(target, "cmdline", arguments,
				PRPSINFO_ARGUMENTS_SIZE - 1);

	for (size_t i = 0; i + 1 < size; i++)
		if (!arguments[i])
			arguments[i] = ' ';
	read_file(target, "comm", name, PRPSINFO_NAME_SIZE - 1);
	name[strcspn(name, "\n")] = '\0';
	bytes_store(body + tail_at, 4, target->big_endian, target->pid);
	notes_add(notes, "CORE", NT_PRPSINFO, body, tail_at + PRPSINFO_TAIL);
}

bool process_notes_add(struct notes *notes, struct error *err)
{
	uint8_t auxv[NOTE_BODY_MAX];

	add_names(notes);
	array_each (thread, &notes->target->threads) {
		if (!add_status(notes, thread, err))
			return false;
		add_other_sets(notes, thread->tid);
	}
	notes_add(notes, "CORE", NT_AUXV, auxv,
		  read_file(notes->target, "auxv", auxv, sizeof(auxv)));
	return true;
}
