/* What we say of a seccomp filter, against what the kernel does under it. */
#include "perf/inject/bpf.h"
#include "unit.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
	PROLOGUE = 3,
	LENGTH = 16,
	FILTERS = 150,
};

#define LOAD(field)                                                            \
	BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))

static struct sock_filter random_result(void)
{
	static const uint32_t results[] = { SECCOMP_RET_ALLOW,
					    SECCOMP_RET_ERRNO | EPERM,
					    SECCOMP_RET_KILL };

	return (struct sock_filter)BPF_STMT(
		BPF_RET | BPF_K, results[unit_random() % COUNT_OF(results)]);
}

/* A jump may pass at most ROOM steps. */
static struct sock_filter random_step(unsigned room, bool reads_arguments)
{
	static const uint16_t tests[] = { BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET };
	uint32_t near = SYS_getppid - 2 + unit_random() % 5;

	switch (unit_random() % 8) {
	case 0:
		return random_result();
	case 1:
		return (struct sock_filter)LOAD(nr);
	case 2:
		return reads_arguments ? (struct sock_filter)LOAD(args)
				       : (struct sock_filter)LOAD(nr);
	case 3:
		return (struct sock_filter)BPF_STMT(BPF_ALU | BPF_AND | BPF_K,
						    near);
	case 4:
		return (struct sock_filter)BPF_STMT(BPF_JMP | BPF_JA,
						    unit_random() % room);
	default:
		return (struct sock_filter)BPF_JUMP(
			BPF_JMP | tests[unit_random() % 4] | BPF_K, near,
			unit_random() % room, unit_random() % room);
	}
}

/* What becomes of a child that calls getppid under FILTER. */
static unsigned ask_kernel(struct sock_filter *filter, long argument)
{
	struct sock_fprog program = { LENGTH, filter };
	int child = fork();
	int status = 0;

	if (child == 0) {
		prctl(PR_SET_DUMPABLE, 0);
		prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
		if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
			_exit(0);
		_exit(syscall(SYS_getppid, argument) < 0 ? OUTCOME_REFUSES
							 : OUTCOME_ALLOWS);
	}
	waitpid(child, &status, 0);
	return WIFSIGNALED(status) ? OUTCOME_KILLS : WEXITSTATUS(status);
}

TEST(a_filter_does_only_what_we_have_foreseen)
{
	struct sock_filter filter[LENGTH] = {
		LOAD(nr),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getppid, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	unsigned seen = 0;

	for (int round = 0; round < FILTERS; round++) {
		bool reads_arguments = round % 2;

		for (unsigned at = PROLOGUE; at < LENGTH - 1; at++)
			filter[at] =
				random_step(LENGTH - 1 - at, reads_arguments);
		filter[LENGTH - 1] = random_result();

		unsigned ours = bpf_outcomes(filter, LENGTH, 0, SYS_getppid);
		unsigned real = ask_kernel(filter, SYS_getppid - 2 + round % 5);

		CU_ASSERT(reads_arguments ? ours & real : ours == real);
		seen |= real;
	}
	CU_ASSERT_EQUAL(seen, OUTCOME_ALLOWS | OUTCOME_REFUSES | OUTCOME_KILLS);
}

TEST(a_filter_with_too_many_paths_is_taken_to_kill)
{
	struct sock_filter filter[64] = { LOAD(args) };

	for (size_t at = 1; at < COUNT_OF(filter) - 1; at++)
		filter[at] = (struct sock_filter)BPF_JUMP(
			BPF_JMP | BPF_JEQ | BPF_K, at, 0, 0);
	filter[COUNT_OF(filter) - 1] = (struct sock_filter)BPF_STMT(
		BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	CU_ASSERT(bpf_outcomes(filter, COUNT_OF(filter), 0, 0) & OUTCOME_KILLS);
}
