#include "perf/resume/write_memory.h"

#include "base/file.h"

#include <fcntl.h>
#include <stdio.h>

int poke_open(const struct target *target, struct error *err)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/mem", target->pid,
		 target->threads.items[0].tid);

	int memory = open(path, O_RDWR | O_CLOEXEC);

	if (memory < 0)
		error_set(err, "cannot open %s: %m", path);
	return memory;
}

bool poke(int memory, uint64_t address, const void *bytes, size_t size,
	  struct error *err)
{
	return pwrite(memory, bytes, size, (off_t)address) == (ssize_t)size ||
	       error_set(err, "cannot write to the program at %#" PRIx64,
			 address);
}

bool peek(int memory, uint64_t address, void *buffer, size_t size)
{
	return file_read_at(memory, address, buffer, size) == size;
}
