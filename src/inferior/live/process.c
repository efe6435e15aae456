#include "inferior/live/process.h"

#include "base/file.h"
#include "inferior/live/mapping_file.h"
#include "inferior/live/resident_read.h"
#include "inferior/live/syscall.h"
#include "inferior/live/tasks.h"
#include "inferior/mapped_files.h"
#include "inferior/siginfo.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

struct process {
	struct memory memory;
	struct target *target;
	struct resident_read reader;
};

struct visitor {
	const struct process *process;
	range_visit *visit;
	void *context;
};

static size_t process_read(struct memory *memory, uint64_t address,
			   void *buffer, size_t size)
{
	return resident_read(&((struct process *)memory)->reader, address,
			     buffer, size);
}

bool process_is_plain(const struct memory *memory, uint64_t start, uint64_t end)
{
	return resident_read_is_plain(&((const struct process *)memory)->reader,
				      start, end);
}

/* Only a search of all memory cares: coroutines are always in mapped pages. */
static void warn_unseen(const struct target *target,
			const struct region *region, uint64_t size)
{
	const char *reason = "it is too large";

	if (region->shared && region_is_nameless(region))
		reason = "only root can read shared memory that the process "
			 "has not used";
	else if (region->shared)
		reason = "they are in a file that is too large, or that cannot "
			 "be opened";
	if (size && target->stop_scope == STOP_SCOPE_MEMORY)
		warnings_add_damage(target->warnings,
				    "%" PRIu64
				    " KiB of the mapping at %#" PRIx64
				    " were not searched: %s",
				    size >> 10, region->start, reason);
}

static bool visit_written(void *context, const struct region *region,
			  struct error *err)
{
	const struct visitor *visitor = context;
	const struct target *target = visitor->process->target;
	const struct resident_read *reader = &visitor->process->reader;
	uint64_t unseen = 0;
	bool ok = true;

	/* Another process may write what this one can only read. */
	if (!region->readable || region->device ||
	    !(region->writable || region_is_shared_memory(region)))
		return true;
	if (region->shared)
		ok = mapping_file_each_written(reader->tid, reader->pagemap,
					       region, visitor->visit,
					       visitor->context, &unseen, err);
	else if (!region_is_vast(region))
		ok = proc_maps_each_touched(reader->pagemap, region,
					    visitor->visit, visitor->context,
					    err);
	else if (target->stop_scope == STOP_SCOPE_MEMORY &&
		 !target_is_sanitized(target))
		unseen = region->end - region->start;
	warn_unseen(target, region, unseen);
	return ok;
}

static bool process_each_written(struct memory *memory, range_visit *visit,
				 void *context, struct error *err)
{
	struct visitor visitor = { (struct process *)memory, visit, context };

	return proc_maps_each_mapping(visitor.process->reader.tid,
				      visit_written, &visitor, err);
}

static void process_free(struct memory *memory)
{
	resident_read_fini(&((struct process *)memory)->reader);
	free(memory);
}

int process_open_file(int pid, int tid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", pid, tid, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

size_t process_read_file(int pid, int tid, const char *name, void *buffer,
			 size_t size)
{
	AUTO_CLOSE int fd = process_open_file(pid, tid, name);

	return file_read_at(fd, 0, buffer, size);
}

char *process_read_text(int pid, int tid, const char *name, char *room,
			size_t size)
{
	room[process_read_file(pid, tid, name, room, size - 1)] = '\0';
	return room;
}

bool process_read_registers(const struct target *target,
			    struct os_thread *thread)
{
	uint8_t bytes[1024] = { 0 };
	struct iovec set = { bytes, sizeof(bytes) };
	uintptr_t note = target->arch->pointer_note;

	if (ptrace(PTRACE_GETREGSET, thread->tid, NT_PRSTATUS, &set) != 0)
		return false;
	arch_load_regs(target->arch, &target->arch->prstatus, bytes,
		       target->big_endian, &thread->regs);
	set.iov_len = sizeof(bytes);
	if (note && ptrace(PTRACE_GETREGSET, thread->tid, note, &set) == 0)
		regs_set(&thread->regs, REG_THREAD_POINTER,
			 target_word(target, bytes + target->arch->pointer_at));

	/* The kernel uses our own layout here, even for a 32-bit target. */
	siginfo_t info;

	if (ptrace(PTRACE_GETSIGINFO, thread->tid, NULL, &info) != 0) {
		thread->is_in_group_stop = errno == EINVAL;
		return true;
	}
	thread->signal =
		siginfo_parse(target, sizeof(long), (const uint8_t *)&info);
	thread->is_in_group_stop = info.si_code >> 8 == PTRACE_EVENT_STOP &&
				   info.si_signo != SIGTRAP;
	return true;
}

void process_guess_registers(const struct target *target,
			     struct os_thread *thread)
{
	struct syscall call;

	thread->regs.known &= reg_bit(REG_THREAD_POINTER);
	memset(thread->regs.value, 0, REG_THREAD_POINTER * sizeof(uint64_t));
	if (!syscall_read(target->pid, thread->tid, &call))
		return;
	regs_set(&thread->regs, target->arch->sp, call.sp);
	regs_set(&thread->regs, REG_PC, call.pc);
}

uint64_t process_thread_record(int tid)
{
	uintptr_t head = 0;
	size_t size;

	syscall(SYS_get_robust_list, tid, &head, &size);
	return head;
}

static bool add_thread(struct target *target, int tid, struct error *err)
{
	Elf32_Ehdr header;

	/* An exited thread is listed until it is reaped, but has no exe. */
	if (process_read_file(target->pid, tid, "exe", &header,
			      sizeof(header)) != sizeof(header))
		return true;

	unsigned machine = bytes_load(&header.e_machine, 2,
				      header.e_ident[EI_DATA] == ELFDATA2MSB);

	return target_set_abi(target, header.e_ident, machine, err) &&
	       (array_add(&target->threads, (struct os_thread){ .tid = tid }) ||
		error_no_memory(err));
}

static bool add_threads(struct target *target, struct error *err)
{
	CLEANUP(tasks_fini) struct tasks tasks;
	bool ok = tasks_list(&tasks, target->pid, err);

	array_each (tid, &tasks)
		ok = ok && add_thread(target, *tid, err);
	return ok;
}

static bool add_mapping(void *context, const struct region *region,
			struct error *err)
{
	struct process *process = context;

	process->target->region_count++;
	proc_maps_add_file(process->target, process->reader.tid, region);
	return resident_read_add(&process->reader, region) ||
	       error_no_memory(err);
}

bool process_open(struct target *target, int pid, struct error *err)
{
	target->kind = TARGET_PROCESS;
	target->pid = pid;
	if (!add_threads(target, err))
		return false;
	if (!target->threads.count)
		return error_set(err, "process %d has exited", pid);

	struct process *process = malloc(sizeof(*process));
	int tid = target->threads.items[0].tid;

	if (!process)
		return error_no_memory(err);
	*process = (struct process){ { .read = process_read,
				       .each_written = process_each_written,
				       .free = process_free },
				     .target = target };
	resident_read_init(&process->reader, tid,
			   process_open_file(pid, tid, "mem"),
			   process_open_file(pid, tid, "pagemap"));
	target->memory = &process->memory;

	uint8_t bytes[1024];

	mappings_read_auxv(
		target, bytes,
		process_read_file(pid, tid, "auxv", bytes, sizeof(bytes)));
	return proc_maps_each_mapping(tid, add_mapping, process, err);
}

bool process_attach(struct target *target, int pid, struct error *err)
{
	if (!process_open(target, pid, err))
		return false;
	array_each (thread, &target->threads)
		if (!process_read_registers(target, thread))
			return error_set(err,
					 "thread %d is running, so coroutines "
					 "could change while they are read; "
					 "stop it first with `interrupt -a`",
					 thread->tid);
	return true;
}
