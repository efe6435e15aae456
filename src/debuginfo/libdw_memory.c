#include "debuginfo/libdw_memory.h"

#include "base/headroom.h"
#include "debuginfo/image.h"

/* Generous estimates, in bytes. */
enum {
	STEP_COST = 64,
	UNIT_COST = 1 << 15,
	GRANT = HEADROOM_MARGIN /
		4, /* what one answer of the kernel is good for */
};

static __thread struct {
	uint64_t left;
	const Dwarf_CU *unit; /* of the last step */
} own;

bool libdw_memory_take(uint64_t size)
{
	if (size < own.left) {
		own.left -= size;
		return true;
	}
	own.left = headroom_for(size) ? GRANT : 0;
	if (!own.left)
		image_mark_all_incomplete();
	return own.left > 0;
}

bool libdw_memory_step(const Dwarf_Die *die)
{
	bool is_new = die->cu != own.unit;

	own.unit = die->cu;
	return libdw_memory_take(is_new ? UNIT_COST : STEP_COST);
}

void libdw_memory_expire(void)
{
	own.left = 0;
}
