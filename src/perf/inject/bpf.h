/* Predicting what a seccomp filter, which is classic BPF, does with a call. */
#pragma once

#include <linux/filter.h>
#include <stddef.h>
#include <stdint.h>

enum bpf_outcome {
	OUTCOME_ALLOWS = 1,
	OUTCOME_REFUSES = 2, /* the call fails with an errno */
	OUTCOME_KILLS = 4,   /* or any other action, or unknown */
};

/*
 * The set of outcomes that FILTER can have for system call NUMBER of the ABI
 * AUDIT_ARCH, with any arguments.
 */
unsigned bpf_outcomes(const struct sock_filter *filter, size_t length,
		      uint32_t audit_arch, uint32_t number);
