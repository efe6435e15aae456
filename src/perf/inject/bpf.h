/* What a seccomp filter, a program in classic BPF, can answer to a call. */
#pragma once

#include <linux/filter.h>
#include <stddef.h>
#include <stdint.h>

enum bpf_verdict {
	VERDICT_ALLOWS = 1,
	VERDICT_REFUSES = 2, /* the call fails with an errno */
	VERDICT_KILLS = 4,   /* or anything else, or we cannot tell */
};

/*
 * The set of the verdicts that FILTER gives on system call NUMBER of the ABI
 * AUDIT_ARCH, over all arguments.
 */
unsigned bpf_verdicts(const struct sock_filter *filter, size_t length,
		      uint32_t audit_arch, uint32_t number);
