/*
 * The least that listing a core's coroutines can cost: for each, one pread of
 * 2 KB and a walk of its frame pointers. Everything that stplugin must find out
 * is given to it, and it trusts the core.
 *
 * Usage: floor CORE HEAD TLINK CONTEXT
 * Prints the number of coroutines, of frames and of microseconds. x86-64 only.
 */
#include <elf.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
	WINDOW = 2048,
	ABOVE = 256, /* the part of the window that holds the struct */
	SAVED_RBP = 8,
};

static int core;
static Elf64_Phdr *segments;
static size_t segment_count;

static void read_file(void *to, size_t size, uint64_t offset)
{
	if (pread(core, to, size, (off_t)offset) != (ssize_t)size)
		abort();
}

static void read_segments(void)
{
	Elf64_Ehdr header;
	Elf64_Shdr section;

	read_file(&header, sizeof(header), 0);
	segment_count = header.e_phnum;
	if (segment_count == PN_XNUM) {
		read_file(&section, sizeof(section), header.e_shoff);
		segment_count = section.sh_info;
	}
	segments = malloc(segment_count * sizeof(*segments));
	read_file(segments, segment_count * sizeof(*segments), header.e_phoff);
}

/* The window may start before the segment that holds ADDRESS. */
static void read_window(uint8_t *to, uint64_t start, uint64_t address)
{
	size_t low = 0;

	for (size_t high = segment_count; high - low > 1;) {
		size_t middle = (low + high) / 2;

		*(segments[middle].p_vaddr <= address ? &low : &high) = middle;
	}
	read_file(to, WINDOW,
		  segments[low].p_offset + (start - segments[low].p_vaddr));
}

static uint64_t word(const uint8_t *at)
{
	uint64_t value;

	memcpy(&value, at, sizeof(value));
	return value;
}

static long microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int main(int argc, char **argv)
{
	if (argc != 5)
		return 2;

	uint64_t head = strtoull(argv[2], NULL, 0);
	uint64_t tlink = strtoull(argv[3], NULL, 0);
	uint64_t context = strtoull(argv[4], NULL, 0);
	long began = microseconds();
	uint8_t window[WINDOW];
	const uint8_t *thread = window + WINDOW - ABOVE;
	long coroutines = 0;
	long frames = 0;

	core = open(argv[1], O_RDONLY);
	read_segments();
	read_window(window, head + 8 - WINDOW, head);
	for (uint64_t link = word(window + WINDOW - 8); link != head;
	     link = word(thread + tlink)) {
		uint64_t start = link - tlink + ABOVE - WINDOW;

		read_window(window, start, link);
		coroutines++;
		for (uint64_t fp = word(thread + context + SAVED_RBP);
		     fp - start <= WINDOW - 16;
		     fp = word(window + (fp - start)))
			frames += word(window + (fp - start) + 8) != 0;
	}
	printf("%ld %ld %ld\n", coroutines, frames, microseconds() - began);
	return 0;
}
