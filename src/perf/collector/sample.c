#include "perf/collector/sample.h"

#include "base/bytes.h"
#include "perf/collector/system.h"

static uint64_t take_word(struct cursor *from)
{
	const void *word = cursor_take(from, sizeof(uint64_t));

	return word ? *(const uint64_t *)word : 0;
}

static const void *take_words(struct cursor *from, uint64_t count)
{
	return cursor_take(from, count < UINT16_MAX ? count * sizeof(uint64_t)
						    : UINT64_MAX);
}

static void take_user_state(struct cursor *from, uint64_t type, uint64_t mask,
			    struct sample *out)
{
	uint64_t abi = take_word(from);

	if (abi != PERF_SAMPLE_REGS_ABI_NONE)
		out->regs = take_words(from, __builtin_popcountll(mask));
	out->regs_are_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;
	if (out->regs)
		out->sp = out->regs[__builtin_popcountll(
			mask & ((UINT64_C(1) << SAMPLE_SP_BIT) - 1))];

	uint64_t room = type & PERF_SAMPLE_STACK_USER ? take_word(from) : 0;

	if (!room)
		return;
	out->stack = cursor_take(from, room);
	out->stack_size = take_word(from);
	from->failed |= out->stack_size > room;
}

bool sample_parse(const struct perf_event_header *record, uint64_t type,
		  uint64_t regs_mask, struct sample *out)
{
	struct cursor from = { .at = (const uint8_t *)(record + 1),
			       .end = (const uint8_t *)record + record->size };
	const struct {
		uint64_t id;
		uint32_t pid, tid;
		uint64_t time;
		uint32_t cpu, unused;
	} *basics = take_words(&from, 4);

	if (!basics)
		return false;
	*out = (struct sample){
		.pid = (int)basics->pid,
		.tid = (int)basics->tid,
		.cpu = basics->cpu,
		.time = basics->time,
		.period = type & PERF_SAMPLE_PERIOD ? take_word(&from) : 0,
		.in_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
			     PERF_RECORD_MISC_KERNEL,
	};
	if (type & PERF_SAMPLE_READ) {
		out->reading = take_words(&from, 3);
		take_words(&from, out->reading ? out->reading->count : 0);
	}
	if (type & PERF_SAMPLE_CALLCHAIN) {
		out->chain_size = take_word(&from);
		out->chain = take_words(&from, out->chain_size);
	}
	if (type & PERF_SAMPLE_RAW) {
		const void *size = cursor_take(&from, sizeof(uint32_t));

		out->raw_size = size ? *(const uint32_t *)size : 0;
		out->raw = cursor_take(&from, out->raw_size);
	}
	take_user_state(&from, type, regs_mask, out);
	return !from.failed;
}

bool sample_find_shape(const struct sample *sample, struct shape_layout *layout,
		       struct shape *out)
{
	const struct stack_copy copy = { sample->pid, sample->sp, sample->stack,
					 sample->stack_size, system_read };

	return shape_find(layout, &copy, out);
}
