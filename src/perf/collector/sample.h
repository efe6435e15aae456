/* A PERF_RECORD_SAMPLE, taken apart. */
#pragma once

#include "coro/stack_shape.h"

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	/*
	 * Every sample of ours has these fields, except that some lack the
	 * period.
	 */
	SAMPLE_BASICS = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID |
			PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
			PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER,
	SAMPLE_TIME_AT = 24,
};

/* The bit of sp in perf's register mask, on the CPU that we run on. */
enum {
#if defined(__x86_64__) || defined(__i386__)
	SAMPLE_SP_BIT = 7,
#elif defined(__aarch64__)
	SAMPLE_SP_BIT = 31,
#elif defined(__arm__)
	SAMPLE_SP_BIT = 13,
#elif defined(__mips__)
	SAMPLE_SP_BIT = 29,
#elif defined(__loongarch__)
	SAMPLE_SP_BIT = 3,
#else
	SAMPLE_SP_BIT = 2,
#endif
};

/* The bit of a function's first argument. It is below SAMPLE_SP_BIT. */
enum {
#ifdef __x86_64__
	SAMPLE_ARGUMENT_BIT = 5,
#else
	SAMPLE_ARGUMENT_BIT = 0,
#endif
};

/* What reading a group gives. Its leader's count is the first. */
struct group_reading {
	uint64_t count, enabled_ns, running_ns;
	uint64_t values[];
};

/* Its pointers lead into the record, and are NULL for what is absent. */
struct sample {
	int pid, tid;
	unsigned cpu;
	uint64_t time, period;
	bool in_kernel;
	uint64_t sp;	      /* in user mode; 0 for a kernel thread */
	const uint64_t *regs; /* one for each bit of the mask */
	bool regs_are_32_bit;
	const struct group_reading *reading;
	const uint64_t *chain; /* the kernel's frames */
	const uint8_t *raw, *stack;
	size_t chain_size, raw_size, stack_size;
};

/* TYPE and REGS_MASK are the event's. False if RECORD is too short for them. */
bool sample_parse(const struct perf_event_header *record, uint64_t type,
		  uint64_t regs_mask, struct sample *out);

/* As shape_find, in the stack that SAMPLE has copied. */
bool sample_find_shape(const struct sample *sample, struct shape_layout *layout,
		       struct shape *out);
