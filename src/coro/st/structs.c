#include "coro/coro.h"

const char *coro_state_name(enum coro_state state)
{
	static const char *const names[] = {
		"running",  "runnable", "io_wait",   "lock_wait", "cond_wait",
		"sleeping", "zombie",	"suspended", NULL,
	};

	return names[state];
}

const char *coro_kind_name(enum coro_kind kind)
{
	static const char *const names[] = { "user", "main", "idle" };

	return names[kind];
}

bool coro_read(const struct runtime *runtime, uint64_t address,
	       struct coro *out)
{
	struct target *target = runtime->target;
	const uint16_t *at = runtime->layout.at;
	uint64_t children = address + at[THREAD_DUE] + sizeof(out->due);
	struct regs saved;
	uint64_t state;
	uint64_t flags;

	*out = (struct coro){ .address = address };
	if (!target_read_uint(target, address + at[THREAD_STATE], 4, &state) ||
	    !target_read_uint(target, address + at[THREAD_FLAGS], 4, &flags) ||
	    !target_read_uint(target, address + at[THREAD_DUE], 8, &out->due) ||
	    !target_read_word(target, children, &out->later[0]) ||
	    !target_read_word(target, children + target->arch->word_size,
			      &out->later[1]) ||
	    !runtime_read(runtime, address, THREAD_START, &out->start) ||
	    !runtime_read(runtime, address, THREAD_ARG, &out->arg) ||
	    !runtime_read(runtime, address, THREAD_STACK, &out->stack_record) ||
	    !runtime_read(runtime, address, THREAD_WAIT_LINKS,
			  &out->wait_next) ||
	    !runtime_read(runtime, address, THREAD_TERM, &out->term) ||
	    !coro_read_context(runtime, out, &saved))
		return false;

	out->start &= ~target->non_address_bits;
	out->sp = saved.value[target->arch->sp];
	out->pc = saved.value[REG_PC];
	out->state = state < CORO_STATE_UNKNOWN ? state : CORO_STATE_UNKNOWN;
	out->has_timeout = out->in_timeout_heap =
		flags & CORO_FLAG_ON_SLEEP_QUEUE;
	if ((flags & CORO_FLAG_PRIMORDIAL) && !out->stack_record)
		out->kind = CORO_MAIN;
	else if ((flags & ~CORO_FLAG_ON_SLEEP_QUEUE) == CORO_FLAG_IDLE)
		out->kind = CORO_IDLE;
	return true;
}

bool coro_has_shape(const struct runtime *runtime, uint64_t address)
{
	uint64_t private_data;

	return runtime_read(runtime, address, THREAD_PRIVATE_DATA,
			    &private_data) &&
	       private_data == address + runtime->layout.thread_size;
}

uint64_t coro_last_scheduler(const struct runtime *runtime, uint64_t address)
{
	uint64_t head = 0;

	runtime_read(runtime, address + runtime->target->arch->word_size,
		     THREAD_LINKS, &head);
	return head ? head - runtime->layout.at[VP_RUN_Q] : 0;
}

bool coro_read_context(const struct runtime *runtime, const struct coro *coro,
		       struct regs *out)
{
	struct target *target = runtime->target;
	const struct arch *arch = target->arch;
	uint8_t bytes[LAYOUT_STRUCT_MAX];

	if (!target_read(target,
			 coro->address + runtime->layout.at[THREAD_CONTEXT],
			 bytes, arch->context.count * arch->word_size))
		return false;
	arch_load_regs(arch, &arch->context, bytes, target->big_endian, out);
	return true;
}

bool coro_read_stack(const struct runtime *runtime, const struct coro *coro,
		     struct coro_stack *out)
{
	uint64_t record = coro->stack_record;
	uint64_t low;
	uint64_t bottom;
	uint64_t base;
	uint64_t top;
	uint64_t link;
	uint64_t usual_base = coro_usual_base(coro->address);

	*out = (struct coro_stack){ 0 };
	if (coro->kind == CORO_MAIN)
		return true;

	/* From the top down: private data, the coroutine, padding, frames. */
	if (runtime_read(runtime, record, STACK_LINKS, &link) &&
	    runtime_read(runtime, record, STACK_VADDR, &low) &&
	    runtime_read(runtime, record, STACK_BOTTOM, &bottom) &&
	    runtime_read(runtime, record, STACK_SP, &base) &&
	    runtime_read(runtime, record, STACK_TOP, &top) && low <= bottom &&
	    bottom < base && base <= coro->address && coro->address < top &&
	    top - base <= 2 * (uint64_t)LAYOUT_STRUCT_MAX &&
	    top - low <= INT32_MAX) {
		*out = (struct coro_stack){ { low, base, top },
					    top - bottom,
					    !link && base == usual_base };
		return true;
	}

	base = usual_base;
	low = base - coro->sp <= INT32_MAX ? coro->sp : base;
	out->bounds = (struct stack_bounds){
		low, base, coro->address + runtime->layout.thread_size
	};
	return false;
}
