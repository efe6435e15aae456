#include "coro/st/structs.h"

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
	    !target_read_word(target, children, &out->timeout_children[0]) ||
	    !target_read_word(target, children + target->arch->word_size,
			      &out->timeout_children[1]) ||
	    !runtime_read(runtime, address, THREAD_START, &out->start) ||
	    !runtime_read(runtime, address, THREAD_ARG, &out->arg) ||
	    !runtime_read(runtime, address, THREAD_STACK, &out->stack_record) ||
	    !runtime_read(runtime, address, THREAD_WAIT_LINKS,
			  &out->wait_next) ||
	    !runtime_read(runtime, address, THREAD_TERM, &out->join_cond) ||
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

bool coro_is_parked_as(const struct runtime *runtime, uint64_t address,
		       uint64_t stack_record, uint64_t sp)
{
	const struct arch *arch = runtime->target->arch;
	const uint8_t *slot =
		memchr(arch->context.regs, arch->sp, arch->context.count);
	uint64_t value;

	return target_read_uint(runtime->target,
				address + runtime->layout.at[THREAD_STATE], 4,
				&value) &&
	       value != CORO_RUNNING &&
	       runtime_read(runtime, address, THREAD_STACK, &value) &&
	       value == stack_record &&
	       runtime_read(runtime,
			    address + (slot - arch->context.regs) *
					      arch->word_size,
			    THREAD_CONTEXT, &value) &&
	       value == sp;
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

unsigned coro_memory_size(const struct runtime *runtime)
{
	return runtime->layout.thread_size +
	       PRIVATE_DATA_WORDS * runtime->target->arch->word_size;
}

const char *coro_pointer_name(const struct runtime *runtime, uint64_t offset)
{
	if (offset == runtime->layout.at[THREAD_ARG])
		return field_names[THREAD_ARG].member;
	return offset >= runtime->layout.thread_size
		       ? field_names[THREAD_PRIVATE_DATA].member
		       : NULL;
}

uint64_t coro_context_address(const struct runtime *runtime,
			      const struct coro *coro)
{
	return coro->address + runtime->layout.at[THREAD_CONTEXT];
}

bool coro_read_context(const struct runtime *runtime, const struct coro *coro,
		       struct regs *out)
{
	struct target *target = runtime->target;
	const struct arch *arch = target->arch;
	uint8_t bytes[LAYOUT_STRUCT_MAX];

	if (!target_read(target, coro_context_address(runtime, coro), bytes,
			 arch->context.count * arch->word_size))
		return false;
	arch_load_regs(arch, &arch->context, bytes, target->big_endian, out);
	return true;
}

bool coro_read_start(const struct runtime *runtime, const struct coro *coro,
		     uint64_t *out)
{
	return runtime_read(runtime, coro->address, THREAD_START, out);
}

/* The member retval follows arg. */
bool coro_read_result(const struct runtime *runtime, const struct coro *zombie,
		      uint64_t *out)
{
	return runtime_read(runtime,
			    zombie->address + runtime->target->arch->word_size,
			    THREAD_ARG, out);
}

uint64_t coro_frames_base(const struct coro *coro)
{
	return frames_base(coro->address);
}

static unsigned stack_record_size(const struct runtime *runtime)
{
	const uint16_t *at = runtime->layout.at;

	return MAX(MAX(MAX(at[STACK_LINKS], at[STACK_VADDR]),
		       MAX(at[STACK_BOTTOM], at[STACK_TOP])),
		   at[STACK_SP]) +
	       runtime->target->arch->word_size;
}

void coro_expect_stack(const struct runtime *runtime, const struct coro *coro)
{
	target_expect(runtime->target, coro->stack_record,
		      coro->stack_record + stack_record_size(runtime));
}

bool coro_read_stack(const struct runtime *runtime, const struct coro *coro,
		     struct coro_stack *out)
{
	struct target *target = runtime->target;
	const uint16_t *at = runtime->layout.at;
	uint64_t usual_base = frames_base(coro->address);
	uint8_t record[LAYOUT_STRUCT_MAX];
	unsigned size = stack_record_size(runtime);

	*out = (struct coro_stack){ 0 };
	if (coro->kind == CORO_MAIN)
		return true;
	if (!target_read_record(target, coro->stack_record, record, size))
		memset(record, 0, size);

	uint64_t link = target_word(target, record + at[STACK_LINKS]);
	uint64_t low = target_word(target, record + at[STACK_VADDR]);
	uint64_t bottom = target_word(target, record + at[STACK_BOTTOM]);
	uint64_t base = target_word(target, record + at[STACK_SP]);
	uint64_t top = target_word(target, record + at[STACK_TOP]);

	/* From the top down: private data, the coroutine, padding, frames. */
	if (low <= bottom && bottom < base && base <= coro->address &&
	    coro->address < top &&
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

struct coro_stack coro_guess_stack(const struct runtime *runtime,
				   const struct coro *coro)
{
	enum {
		RECORD_SIZE = 80 /* with malloc's header */
	};
	uint64_t low = coro->stack_record + RECORD_SIZE;
	uint64_t high = coro->address + runtime->layout.thread_size;

	return (struct coro_stack){ { low, frames_base(coro->address), high },
				    high - low - TARGET_BLOCK_SIZE,
				    true };
}

bool coro_still_has_stack(const struct runtime *runtime,
			  const struct coro *coro)
{
	const struct target *target = runtime->target;
	const uint16_t *at = runtime->layout.at;
	unsigned word = target->arch->word_size;
	uint64_t value;

	return !target->running_now ||
	       (target_read_now(target, coro->stack_record + at[STACK_LINKS],
				word, &value) &&
		!value &&
		target_read_now(target, coro->stack_record + at[STACK_SP], word,
				&value) &&
		value == frames_base(coro->address));
}

/* An _st_netfd_t begins with the descriptor and a flag for being in use. */
bool runtime_read_fd_handle(const struct runtime *runtime, uint64_t address,
			    uint64_t *fd)
{
	struct target *target = runtime->target;
	uint64_t in_use;

	return address >= TARGET_BLOCK_SIZE &&
	       address % target->arch->word_size == 0 &&
	       !target_module_at(target, address) &&
	       target_read_uint(target, address + 4, 4, &in_use) &&
	       in_use == 1 && target_read_uint(target, address, 4, fd);
}
