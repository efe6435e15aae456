#include "fake_runtime.h"

#include "coro/st/infer_layout.h"

enum {
	STACK_SIZE = 0x4000,
	RECORDS = FAKE_MEMORY + 0x8000,
	RECORD_SIZE = 64,
	STACKS = FAKE_MEMORY + 0x10000,
	CONTEXT_WORDS = 22,
	KEYS = 16,
};

void fake_append(struct fake *fake, uint64_t head, uint64_t link)
{
	uint64_t word = fake->target->arch->word_size;
	uint64_t last =
		fake_get(fake, head) ? fake_get(fake, head + word) : head;

	fake_put(fake, link, head);
	fake_put(fake, link + word, last);
	fake_put(fake, last, link);
	fake_put(fake, head + word, link);
}

static void put_stack(struct fake_runtime *runtime, uint64_t coro, uint64_t top)
{
	struct fake *fake = &runtime->fake;
	const struct arch *arch = fake->target->arch;
	const uint16_t *at = runtime->layout.at;
	uint64_t record = RECORDS + runtime->count * RECORD_SIZE;
	uint64_t base = coro / 64 * 64 - 128;

	fake_put(fake, coro + at[THREAD_STACK], record);
	fake_put(fake, record + at[STACK_VADDR], top - STACK_SIZE);
	fake_put(fake, record + at[STACK_BOTTOM], top - STACK_SIZE);
	fake_put(fake, record + at[STACK_TOP], top);
	fake_put(fake, record + at[STACK_SP], base);
	for (size_t slot = 0; slot < arch->context.count; slot++)
		fake_put(fake,
			 coro + at[THREAD_CONTEXT] + slot * arch->word_size,
			 arch->context.regs[slot] == arch->sp ? base
							      : FAKE_CODE + 4);
}

uint64_t fake_spawn(struct fake_runtime *runtime, enum coro_state state)
{
	struct fake *fake = &runtime->fake;
	const uint16_t *at = runtime->layout.at;
	uint64_t word = fake->target->arch->word_size;
	uint64_t top = STACKS + (runtime->count + 1) * STACK_SIZE;
	uint64_t coro = top - KEYS * word - runtime->layout.thread_size;
	uint64_t run_queue = runtime->scheduler + at[VP_RUN_Q];

	fake_put_uint(fake, coro + at[THREAD_STATE], 4, state);
	fake_put(fake, coro + at[THREAD_START], FAKE_CODE);
	fake_put(fake, coro + at[THREAD_PRIVATE_DATA], top - KEYS * word);
	fake_put(fake, coro + at[THREAD_LINKS], run_queue);
	fake_put(fake, coro + at[THREAD_LINKS] + word, run_queue);
	if (state == CORO_RUNNABLE)
		fake_append(fake, run_queue, coro + at[THREAD_LINKS]);
	if (runtime->layout.has_list)
		fake_append(fake, runtime->scheduler + at[VP_THREAD_Q],
			    coro + at[THREAD_TLINK]);
	put_stack(runtime, coro, top);
	runtime->coros[runtime->count++] = coro;
	return coro;
}

void fake_exit(struct fake_runtime *runtime, uint64_t coro)
{
	struct fake *fake = &runtime->fake;
	const uint16_t *at = runtime->layout.at;
	uint64_t word = fake->target->arch->word_size;
	uint64_t record = fake_get(fake, coro + at[THREAD_STACK]);
	uint64_t next = fake_get(fake, coro + at[THREAD_TLINK]);
	uint64_t previous = fake_get(fake, coro + at[THREAD_TLINK] + word);

	fake_put_uint(fake, coro + at[THREAD_STATE], 4, CORO_RUNNING);
	fake_put(fake, record + at[STACK_LINKS], record);
	if (runtime->layout.has_list) {
		fake_put(fake, previous, next);
		fake_put(fake, next + word, previous);
	}
}

void fake_runtime_init(struct fake_runtime *runtime, const struct arch *arch,
		       bool big_endian, unsigned variant)
{
	struct fake *fake = &runtime->fake;
	const uint16_t *at = runtime->layout.at;
	unsigned alignment = arch->long_long_alignment;

	*runtime = (struct fake_runtime){ .scheduler = FAKE_MEMORY + 0x100 };
	fake_init(fake, arch, big_endian);
	snapshot_cache_init(&runtime->cache, fake->target, NULL);
	infer_variant(arch, variant, &runtime->layout);
	runtime->layout.thread_size =
		(at[THREAD_CONTEXT] + CONTEXT_WORDS * arch->word_size +
		 alignment - 1) /
		alignment * alignment;
	for (enum field queue = VP_RUN_Q; queue <= VP_ZOMBIE_Q; queue++)
		fake_append(fake, runtime->scheduler + at[queue],
			    runtime->scheduler + at[queue]);

	uint64_t idle = fake_spawn(runtime, CORO_RUNNING);
	struct os_thread thread = { .tid = 1 };

	fake_put_uint(fake, idle + at[THREAD_FLAGS], 4, CORO_FLAG_IDLE);
	fake_put(fake, runtime->scheduler + at[VP_IDLE_THREAD], idle);
	regs_set(&thread.regs, arch->sp, idle - 1024);
	regs_set(&thread.regs, REG_PC, FAKE_CODE);
	if (!array_add(&fake->target->threads, thread))
		abort();
}

void fake_runtime_fini(struct fake_runtime *runtime)
{
	snapshot_fini(&runtime->snapshot);
	snapshot_cache_fini(&runtime->cache);
	fake_fini(&runtime->fake);
}

bool fake_snapshot(struct fake_runtime *runtime, unsigned detail)
{
	struct error err;

	return snapshot_init(&runtime->snapshot, &runtime->cache, detail, &err);
}
