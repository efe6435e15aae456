/*
 * What glibc 2.17, and the kernel headers of its time, lack. The build includes
 * this ahead of every file. With a newer glibc it is empty.
 */
#pragma once

#include <features.h>

#if defined(__GLIBC__) && __GLIBC__ == 2 && __GLIBC_MINOR__ < 27

/* The old glibc has a `union wait`, which clashes with our `struct wait`. */
#define wait glibc_wait
#include <stdlib.h>
#include <sys/wait.h>
#undef wait

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__x86_64__)
#define BY_CPU(x86_64, aarch64) x86_64
#elif defined(__aarch64__)
#define BY_CPU(x86_64, aarch64) aarch64
#endif

#ifndef O_TMPFILE
#define O_TMPFILE (020000000 | O_DIRECTORY)
#endif
#define MFD_CLOEXEC 1U
#define PTRACE_EVENT_STOP 128
#define TRACEFS_MAGIC 0x74726163

#ifndef SYS_execveat
#define SYS_execveat BY_CPU(322, 281)
#endif
#ifndef SYS_rseq
#define SYS_rseq BY_CPU(334, 293)
#endif

#if __GLIBC_MINOR__ < 25
static inline void explicit_bzero(void *bytes, size_t size)
{
	memset(bytes, 0, size);
	__asm__ volatile("" : : "r"(bytes) : "memory");
}
#endif

#if __GLIBC_MINOR__ < 26
static inline void *reallocarray(void *items, size_t count, size_t item_size)
{
	size_t size;

	if (!__builtin_mul_overflow(count, item_size, &size))
		return realloc(items, size);
	errno = ENOMEM;
	return NULL;
}
#endif

static inline int memfd_create(const char *name, unsigned flags)
{
	return (int)syscall(__NR_memfd_create, name, flags);
}

static inline ssize_t copy_file_range(int from, off_t *from_offset, int to,
				      off_t *to_offset, size_t size,
				      unsigned flags)
{
	return syscall(__NR_copy_file_range, from, from_offset, to, to_offset,
		       size, flags);
}

#endif
