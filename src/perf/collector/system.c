#include "perf/collector/system.h"

#include "base/clock.h"
#include "base/util.h"
#include "perf/event/open.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>

void *system_map(size_t size, bool in_cores)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (memory == MAP_FAILED)
		return NULL;
	madvise(memory, size, MADV_DONTFORK);
	madvise(memory, size, MADV_NOHUGEPAGE);
	if (!in_cores)
		madvise(memory, size, MADV_DONTDUMP);
	return memory;
}

void system_unmap(void *memory, size_t size)
{
	if (memory)
		munmap(memory, size);
}

uint64_t system_sample_rate_limit(void)
{
	enum { USUAL = 100000 };
	AUTO_CLOSE int fd = open("/proc/sys/kernel/perf_event_max_sample_rate",
				 O_RDONLY | O_CLOEXEC);
	char text[32] = "";

	return fd >= 0 && read(fd, text, sizeof(text) - 1) > 0
		       ? (uint64_t)strtol(text, NULL, 10)
		       : USUAL;
}

int system_open_event(const struct perf_event_attr *attr,
		      const struct event_part *part, int tid, int cpu,
		      int leader, int lowest)
{
	int fd = event_open(attr, part, tid, cpu, leader);

	if (fd < 0 || fd >= lowest)
		return fd;

	int moved = fcntl(fd, F_DUPFD_CLOEXEC, lowest);

	close(fd);
	if (moved < 0)
		errno = EMFILE;
	return moved;
}

/* What Intel PT and Arm SPE put in their timestamps. */
static uint64_t read_ticks(void)
{
	uint64_t ticks = 0;

#if defined(__x86_64__) || defined(__i386__)
	ticks = __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
#endif
	return ticks;
}

struct moment system_moment(void)
{
	struct moment best = { 0 };
	uint64_t least = UINT64_MAX;

	/* Any one try may be interrupted, so keep the fastest. */
	for (int tries = 0; tries < 4; tries++) {
		struct timespec now;
		uint64_t before = read_ticks();

		clock_gettime(CLOCK_MONOTONIC_RAW, &now);

		uint64_t took = read_ticks() - before;

		if (took >= least)
			continue;
		least = took;
		best = (struct moment){ now.tv_sec * SECOND + now.tv_nsec,
					before + took / 2 };
	}
	return best;
}

bool system_read(int pid, uint64_t address, void *buffer, size_t size)
{
	struct iovec ours = { buffer, size };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	struct iovec theirs = { (void *)(uintptr_t)address, size };

	/* Bypass libc: a sanitizer's wrapper would report freed memory. */
	return syscall(SYS_process_vm_readv, pid, &ours, 1UL, &theirs, 1UL,
		       0UL) == (long)size;
}
