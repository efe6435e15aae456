#include "perf/inject/bpf.h"

#include <linux/seccomp.h>
#include <stdbool.h>

enum {
	ACTION_MASK = (int)0xffff0000,
	ACTION_LOG = 0x7ffc0000,
	/* Each test of an argument doubles the paths to follow. */
	STEPS_MAX = 1 << 18,
};

struct simulation {
	const struct sock_filter *filter;
	size_t length;
	uint32_t audit_arch, number;
	size_t steps;
};

/* The accumulator. It is unknown when it depends on the call's arguments. */
struct value {
	uint32_t bits;
	bool is_known;
};

static unsigned outcome_of(uint32_t result)
{
	switch (result & (uint32_t)ACTION_MASK) {
	case SECCOMP_RET_ALLOW:
	case ACTION_LOG:
		return OUTCOME_ALLOWS;
	case SECCOMP_RET_ERRNO:
		return OUTCOME_REFUSES;
	default:
		return OUTCOME_KILLS;
	}
}

static struct value load(const struct simulation *simulation,
			 struct sock_filter step)
{
	bool is_field = step.code == (BPF_LD | BPF_W | BPF_ABS);

	if (is_field && step.k == offsetof(struct seccomp_data, nr))
		return (struct value){ simulation->number, true };
	return (struct value){
		simulation->audit_arch,
		is_field && step.k == offsetof(struct seccomp_data, arch)
	};
}

static bool holds(struct sock_filter test, uint32_t bits)
{
	switch (BPF_OP(test.code)) {
	case BPF_JEQ:
		return bits == test.k;
	case BPF_JGT:
		return bits > test.k;
	case BPF_JGE:
		return bits >= test.k;
	default:
		return bits & test.k;
	}
}

/* Jumps only go forward, so the depth is at most the filter's length. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static unsigned follow(struct simulation *simulation, size_t at,
		       struct value value)
{
	unsigned outcomes = 0;

	while (at < simulation->length && simulation->steps++ < STEPS_MAX) {
		struct sock_filter step = simulation->filter[at++];

		if (step.code == (BPF_RET | BPF_K))
			return outcomes | outcome_of(step.k);
		if (BPF_CLASS(step.code) == BPF_RET)
			break;
		if (BPF_CLASS(step.code) == BPF_LD) {
			value = load(simulation, step);
		} else if (step.code == (BPF_ALU | BPF_AND | BPF_K)) {
			value.bits &= step.k;
		} else if (BPF_CLASS(step.code) == BPF_ALU ||
			   step.code == (BPF_MISC | BPF_TXA)) {
			value.is_known = false;
		} else if (step.code == (BPF_JMP | BPF_JA)) {
			at += step.k;
		} else if (BPF_CLASS(step.code) != BPF_JMP) {
			continue;
		} else if (value.is_known && BPF_SRC(step.code) == BPF_K) {
			at += holds(step, value.bits) ? step.jt : step.jf;
		} else {
			outcomes |= follow(simulation, at + step.jt, value);
			at += step.jf;
		}
	}
	return outcomes | OUTCOME_KILLS;
}

unsigned bpf_outcomes(const struct sock_filter *filter, size_t length,
		      uint32_t audit_arch, uint32_t number)
{
	struct simulation simulation = { filter, length, audit_arch, number,
					 0 };

	return follow(&simulation, 0, (struct value){ 0, true });
}
