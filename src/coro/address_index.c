#include "coro/address_index.h"

/* From where a main coroutine was last seen, on its OS thread's own stack. */
enum {
	MAIN_REACH_DOWN = 1 << 20,
	MAIN_REACH_UP = 1 << 17,
};

static bool add_main(struct owners *owners, const struct snapshot *snapshot,
		     struct coro *coro)
{
	const struct os_thread *thread =
		snapshot_scheduler(snapshot, coro)->thread;
	unsigned reg = snapshot->runtime.target->arch->sp;
	uint64_t sp =
		coro->on_cpu && thread ? thread->regs.value[reg] : coro->sp;

	return sp < MAIN_REACH_DOWN ||
	       array_add(&owners->mains,
			 (struct owner){ .low = sp - MAIN_REACH_DOWN,
					 .high = sp + MAIN_REACH_UP,
					 .coro = coro });
}

bool owners_init(struct owners *owners, struct snapshot *snapshot)
{
	*owners = (struct owners){ 0 };
	if (!snapshot)
		return true;
	array_each (coro, &snapshot->coros) {
		struct coro_stack stack;

		if (coro->kind == CORO_MAIN) {
			if (!add_main(owners, snapshot, coro))
				return false;
			continue;
		}
		coro_read_stack(&snapshot->runtime, coro, &stack);

		/* Without the guard zone, which may share a page. */
		uint64_t high = stack.bounds.high;
		uint64_t low =
			stack.size ? high - stack.size : stack.bounds.low;

		if (!array_add(&owners->stacks,
			       (struct owner){ low, stack.bounds, high, coro }))
			return false;
	}
	array_sort(&owners->stacks, array_by_address);
	array_sort(&owners->mains, array_by_address);
	return true;
}

void owners_fini(struct owners *owners)
{
	array_fini(&owners->stacks);
	array_fini(&owners->mains);
}

struct owner *owners_find(const struct owners *owners, uint64_t address,
			  uint64_t size)
{
	struct owner *owner = array_floor(&owners->stacks, address + size - 1);

	if (owner && address < owner->high)
		return owner;
	owner = array_floor(&owners->mains, address);
	return owner && address < owner->high ? owner : NULL;
}
