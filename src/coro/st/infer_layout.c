#include "coro/st/infer_layout.h"

#include "coro/st/circular_list.h"
#include "coro/st/structs.h"

/* The size of the context that SRS 5 and later define, in words. */
enum { OWN_CONTEXT_WORDS = 22 };

static unsigned align_up(unsigned offset, unsigned alignment)
{
	return (offset + alignment - 1) / alignment * alignment;
}

/* Put a member of SIZE bytes at *END, and return where it starts. */
static uint16_t place(unsigned *end, unsigned size, unsigned alignment)
{
	unsigned start = align_up(*end, alignment);

	*end = start + size;
	return start;
}

static void lay_out_thread(const struct arch *arch, bool asan,
			   struct layout *out)
{
	unsigned word = arch->word_size;
	uint16_t *at = out->at;
	unsigned end = at[THREAD_WAIT_LINKS] + 2 * word;

	if (out->has_list)
		at[THREAD_TLINK] = place(&end, 2 * word, word);
	if (asan)
		place(&end, word, word); /* fake_stack */
	at[THREAD_DUE] = place(&end, 8, arch->long_long_alignment);
	place(&end, 2 * word + 4, word); /* left, right, heap_index */
	at[THREAD_PRIVATE_DATA] = place(&end, word, word);
	at[THREAD_TERM] = place(&end, word, word);
	at[THREAD_CONTEXT] = place(&end, arch->context.count * word, word);
	out->thread_size = end;
}

void infer_variant(const struct arch *arch, unsigned variant,
		   struct layout *out)
{
	unsigned word = arch->word_size;
	uint16_t *at = out->at;
	unsigned end = 0;

	/* A list can be checked, so those variants come first. */
	*out = (struct layout){ .has_list = variant < 2, .inferred = true };
	for (enum field field = 0; field < FIELD_COUNT; field++)
		at[field] = fixed_offset(field, word);
	lay_out_thread(arch, variant % 2, out);

	at[VP_IDLE_THREAD] = place(&end, word, word);
	at[VP_LAST_CLOCK] = place(&end, 8, arch->long_long_alignment);
	at[VP_RUN_Q] = place(&end, 2 * word, word);
	at[VP_IO_Q] = place(&end, 2 * word, word);
	at[VP_ZOMBIE_Q] = place(&end, 2 * word, word);
	if (out->has_list)
		at[VP_THREAD_Q] = place(&end, 2 * word, word);
}

/* Either neighbour will do, so that one break in the list does not mislead. */
static bool is_linked(struct target *target, uint64_t link)
{
	for (enum list_direction way = LIST_FORWARD; way <= LIST_BACKWARD;
	     way++) {
		struct list_walk list = list_walk_start(target, link, way);

		if (list_walk_next(&list) || !list.broken)
			return true;
	}
	return false;
}

/* Complete RUNTIME's layout from the coroutine at ADDRESS, if that fits it. */
static bool fits(struct runtime *runtime, uint64_t address)
{
	const struct arch *arch = runtime->target->arch;
	struct layout *layout = &runtime->layout;
	uint16_t *context = &layout->at[THREAD_CONTEXT];
	uint64_t end;

	if (!runtime_read(runtime, address, THREAD_PRIVATE_DATA, &end) ||
	    end - address < layout->thread_size ||
	    end - address > LAYOUT_STRUCT_MAX)
		return false;
	layout->thread_size = end - address;

	/* The C library's jmp_buf is aligned as a long long; SRS's is not. */
	if (layout->thread_size !=
	    align_up(*context + OWN_CONTEXT_WORDS * arch->word_size,
		     arch->long_long_alignment))
		*context = align_up(*context, arch->long_long_alignment);

	struct coro coro;
	struct coro_stack stack;

	return coro_read(runtime, address, &coro) && coro.kind != CORO_MAIN &&
	       coro.state != CORO_STATE_UNKNOWN &&
	       coro_read_stack(runtime, &coro, &stack) && stack.in_use &&
	       stack_holds(&stack.bounds, coro.sp) &&
	       (!layout->has_list ||
		is_linked(runtime->target, address + layout->at[THREAD_TLINK]));
}

bool infer_from_coroutine(struct target *target, uint64_t address,
			  struct layout *out)
{
	struct runtime trial = { .target = target };

	for (unsigned variant = 0; variant < INFER_VARIANTS; variant++) {
		infer_variant(target->arch, variant, &trial.layout);
		if (fits(&trial, address)) {
			*out = trial.layout;
			return true;
		}
	}
	return false;
}
