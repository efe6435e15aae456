#include "unit.h"

#include "inferior/live/proc_status.h"

#include <sys/resource.h>
#include <unistd.h>

TEST(a_lack_of_descriptors_is_not_an_exit)
{
	struct rlimit usual;

	REQUIRE(getrlimit(RLIMIT_NOFILE, &usual) == 0);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, usual.rlim_max });

	char ours = proc_status_state(getpid());
	char absent = proc_status_state(INT32_MAX);

	setrlimit(RLIMIT_NOFILE, &usual);
	CU_ASSERT_EQUAL(ours, '?');
	CU_ASSERT_EQUAL(absent, 0);
	CU_ASSERT_EQUAL(proc_status_state(getpid()), 'R');
}
