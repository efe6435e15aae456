#include "debuginfo/libdw_memory.h"

#include "base/headroom.h"
#include "debuginfo/image.h"

/* Generous estimates, in bytes. */
enum {
	STEP_COST = 64,
	UNIT_COST = 1 << 15,
	BUDGET = HEADROOM_MARGIN / 4, /* used between two checks */
};

static __thread struct {
	uint64_t left;
	const Dwarf_CU *unit; /* of the last step */
} budget;

bool libdw_memory_take(uint64_t size)
{
	if (size < budget.left) {
		budget.left -= size;
		return true;
	}
	budget.left = headroom_for(size) ? BUDGET : 0;
	if (!budget.left)
		image_mark_all_incomplete();
	return budget.left > 0;
}

bool libdw_memory_step(const Dwarf_Die *die)
{
	bool is_new = die->cu != budget.unit;

	budget.unit = die->cu;
	return libdw_memory_take(is_new ? UNIT_COST : STEP_COST);
}

void libdw_memory_expire(void)
{
	budget.left = 0;
}
