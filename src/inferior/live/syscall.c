#include "inferior/live/syscall.h"

#include "inferior/live/process.h"

#include <stdio.h>
#include <sys/syscall.h>

/* Where a call names its file. */
enum operand { NO_FILE, FD_FIRST, PATH_FIRST, PATH_SECOND };

#define CALL(name, operand)                                                    \
	{                                                                      \
		SYS_##name, #name, operand                                     \
	}

/* The calls that can block for long. */
static const struct known_call {
	long number;
	const char *name;
	enum operand operand;
} calls[] = {
	/* clang-format off */
	CALL(read, FD_FIRST), CALL(readv, FD_FIRST), CALL(pread64, FD_FIRST),
	CALL(preadv, FD_FIRST), CALL(write, FD_FIRST), CALL(writev, FD_FIRST),
	CALL(pwrite64, FD_FIRST), CALL(pwritev, FD_FIRST), CALL(fsync, FD_FIRST),
	CALL(fdatasync, FD_FIRST), CALL(syncfs, FD_FIRST), CALL(close, FD_FIRST),
	CALL(ioctl, FD_FIRST), CALL(flock, FD_FIRST), CALL(fcntl, FD_FIRST),
	CALL(lseek, FD_FIRST), CALL(ftruncate, FD_FIRST), CALL(fallocate, FD_FIRST),
	CALL(getdents64, FD_FIRST), CALL(sendfile, FD_FIRST), CALL(splice, FD_FIRST),
	CALL(connect, FD_FIRST), CALL(accept4, FD_FIRST), CALL(sendto, FD_FIRST),
	CALL(sendmsg, FD_FIRST), CALL(sendmmsg, FD_FIRST), CALL(recvfrom, FD_FIRST),
	CALL(recvmsg, FD_FIRST), CALL(recvmmsg, FD_FIRST),
	CALL(statfs, PATH_FIRST), CALL(truncate, PATH_FIRST),
	CALL(openat, PATH_SECOND), CALL(unlinkat, PATH_SECOND),
	CALL(mkdirat, PATH_SECOND), CALL(faccessat, PATH_SECOND),
	CALL(readlinkat, PATH_SECOND),
	CALL(futex, NO_FILE), CALL(nanosleep, NO_FILE), CALL(clock_nanosleep, NO_FILE),
	CALL(ppoll, NO_FILE), CALL(pselect6, NO_FILE), CALL(epoll_pwait, NO_FILE),
	CALL(wait4, NO_FILE), CALL(waitid, NO_FILE), CALL(clone, NO_FILE),
	CALL(rt_sigtimedwait, NO_FILE), CALL(rt_sigsuspend, NO_FILE),
	CALL(restart_syscall, NO_FILE), CALL(sync, NO_FILE), CALL(msync, NO_FILE),
	CALL(munmap, NO_FILE), CALL(madvise, NO_FILE), CALL(brk, NO_FILE),
	CALL(getrandom, NO_FILE),
#if defined(__x86_64__) || defined(__aarch64__)
	CALL(accept, FD_FIRST), CALL(fstat, FD_FIRST), CALL(newfstatat, PATH_SECOND),
	CALL(renameat, PATH_SECOND), CALL(mmap, NO_FILE), CALL(semop, NO_FILE),
	CALL(semtimedop, NO_FILE), CALL(msgrcv, NO_FILE),
#endif
#ifdef __x86_64__
	CALL(open, PATH_FIRST), CALL(stat, PATH_FIRST), CALL(lstat, PATH_FIRST),
	CALL(access, PATH_FIRST), CALL(mkdir, PATH_FIRST), CALL(unlink, PATH_FIRST),
	CALL(rename, PATH_FIRST), CALL(poll, NO_FILE), CALL(select, NO_FILE),
	CALL(epoll_wait, NO_FILE), CALL(pause, NO_FILE), CALL(vfork, NO_FILE),
#endif
	/* clang-format on */
};

/* The file has `NUMBER ARGUMENTS... SP PC`, or `-1 SP PC`, or `running`. */
bool syscall_read(int pid, int tid, struct syscall *out)
{
	char text[256];
	char *at;

	*out = (struct syscall){ .number = strtol(
					 process_read_text(pid, tid, "syscall",
							   text, sizeof(text)),
					 &at, 10) };
	if (at == text)
		return false;
	for (size_t i = 0; out->number >= 0 && i < COUNT_OF(out->arguments);
	     i++)
		out->arguments[i] = strtoull(at, &at, 16);
	out->sp = strtoull(at, &at, 16);
	out->pc = strtoull(at, NULL, 16);
	return out->sp;
}

/* A 32-bit program on a 64-bit system has other numbers. */
static struct known_call find(const struct target *target,
			      const struct syscall *call)
{
	for (size_t i = 0; i < COUNT_OF(calls); i++)
		if (calls[i].number == call->number &&
		    target->arch->word_size == sizeof(long))
			return calls[i];
	return (struct known_call){ 0 };
}

const char *syscall_name(const struct target *target,
			 const struct syscall *call)
{
	return find(target, call).name;
}

int syscall_fd(const struct target *target, const struct syscall *call)
{
	return find(target, call).operand == FD_FIRST ? (int)call->arguments[0]
						      : -1;
}

void syscall_read_path(const struct target *target, int tid,
		       const struct syscall *call, char *path, size_t size)
{
	enum operand operand = find(target, call).operand;
	ssize_t length = 0;
	char link[64];

	snprintf(link, sizeof(link), "/proc/%d/fd/%d", tid,
		 (int)call->arguments[0]);
	if (operand == FD_FIRST)
		length = readlink(link, path, size - 1);
	else if (operand != NO_FILE)
		length = (ssize_t)target->memory->read(
			target->memory, call->arguments[operand == PATH_SECOND],
			path, size - 1);
	path[length > 0 ? length : 0] = '\0';
}
