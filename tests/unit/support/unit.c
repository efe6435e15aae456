#include "unit.h"

#include "base/map.h"
#include "debuginfo/image.h"

#include <CUnit/Basic.h>
#include <stdio.h>

static uint64_t seed;

static void reseed(void)
{
	seed = 0;
}

uint64_t unit_random(void)
{
	return hash_mix(hash_mix(++seed));
}

void unit_register(const char *file, const char *name, void (*test)(void))
{
	if (!CU_registry_initialized() &&
	    CU_initialize_registry() != CUE_SUCCESS)
		abort();

	CU_pSuite suite = CU_get_suite(path_name(file));

	if (!suite)
		suite = CU_add_suite_with_setup_and_teardown(
			path_name(file), NULL, NULL, reseed, NULL);
	if (!suite || !CU_add_test(suite, name, test))
		abort();
}

int main(void)
{
	CU_basic_set_mode(CU_BRM_SILENT);
	CU_basic_run_tests();
	CU_basic_show_failures(CU_get_failure_list());

	unsigned run = CU_get_number_of_tests_run();
	unsigned failed = CU_get_number_of_tests_failed();

	printf("\nunit: %u passed, %u failed\n", run - failed, failed);
	CU_cleanup_registry();
	image_forget_unused();
	return failed || !run;
}
