/*
 * A thread that waits for a lock of the C library which it holds itself. That
 * happens when a coroutine yields with the lock held, and another then takes
 * it.
 */
#include "diagnose/checks.h"
#include "inferior/live/process_facts.h"

enum {
	OWNER_AT = 8, /* in glibc's pthread_mutex_t */
	CONTENDED = 2,
	CODE_SEARCH_MAX = 1 << 14,
	FRAMES_SEARCH_MAX = 1 << 13,
};

/*
 * Whether its innermost frames, which are not the program's, have such a name.
 */
static bool is_inside(const struct stack *stack, const char *const *names)
{
	enum { DEPTH_MAX = 4 };

	for (size_t i = 0; i < MIN(stack->depth, DEPTH_MAX); i++)
		for (const char *const *name = names; *name; name++)
			if (strstr(stack->sites[i]->symbol.name ?: "", *name))
				return true;
	return false;
}

/*
 * The word on which THREAD waits: futex's first argument. 0 if it is unknown.
 */
static uint64_t find_futex(const struct target *target,
			   const struct os_thread *thread)
{
	struct thread_facts facts = thread_facts_of(target, thread);
	unsigned reg = target->arch == &arch_x86_64    ? 5
		       : target->arch == &arch_i386    ? 3
		       : target->arch == &arch_riscv64 ? 10
						       : 0;

	if (facts.is_known)
		return string_is(facts.syscall, "futex") ? facts.first_argument
							 : 0;
	return regs_has(&thread->regs, reg) ? thread->regs.value[reg] : 0;
}

/*
 * On x86-64: whether the code before SITE names ADDRESS an odd number of times.
 */
static bool has_locked_global(struct target *target, const struct site *site,
			      uint64_t address)
{
	uint8_t code[CODE_SEARCH_MAX];
	size_t size = site->pc - site->function;
	bool is_locked = false;

	if (target->arch != &arch_x86_64 || size > sizeof(code) ||
	    !target_read_code(target, site->function, code, size))
		return false;
	for (size_t at = 0; at + 4 <= size; at++) {
		int64_t operand =
			bytes_sign_extend(bytes_load(code + at, 4, false), 4);

		is_locked ^= (uint64_t)operand == address ||
			     site->function + at + 4 + operand == address;
	}
	return is_locked;
}

/* A guard object on its stack, or a saved register, points to the lock. */
static bool has_pointer(const struct runtime *runtime, const struct coro *coro,
			uint64_t lock)
{
	uint64_t end = coro->kind == CORO_MAIN
			       ? coro->sp + FRAMES_SEARCH_MAX / 8
			       : MIN(coro_frames_base(coro),
				     coro->sp + FRAMES_SEARCH_MAX);
	struct regs saved = { 0 };
	uint64_t word;

	coro_read_context(runtime, coro, &saved);
	for (unsigned reg = 0; reg < REG_PC; reg++)
		if (saved.value[reg] == lock)
			return true;
	for (uint64_t at = coro->sp;
	     at < end && target_read_word(runtime->target, at, &word);
	     at += runtime->target->arch->word_size)
		if (word == lock)
			return true;
	return false;
}

static bool has_locked(struct target *target, struct map *by_stack,
		       const struct stack *stack, uint64_t lock)
{
	bool *known = map_get(by_stack, stack->number);

	if (!known &&
	    (known = map_put_new(by_stack, stack->number, sizeof(*known))))
		for (size_t i = 0; i < stack->depth; i++)
			*known |= has_locked_global(target, stack->sites[i],
						    lock);
	return known && *known;
}

/* The parked coroutine that holds LOCK, if the stacks point to just one. */
static const struct coro *find_holder(struct snapshot *snapshot,
				      const struct scheduler *scheduler,
				      uint64_t lock)
{
	const struct coro *found[2] = {
		NULL, NULL
	}; /* by its code, and by a pointer */
	size_t counts[2] = { 0, 0 };
	struct map by_stack = { 0 };

	snapshot_each_of (coro, snapshot, scheduler) {
		if (coro->on_cpu || coro->kind == CORO_IDLE || coro->unstarted)
			continue;
		if (has_locked(snapshot->runtime.target, &by_stack, coro->stack,
			       lock) &&
		    !counts[0]++)
			found[0] = coro;
		if (has_pointer(&snapshot->runtime, coro, lock) && !counts[1]++)
			found[1] = coro;
	}
	map_fini(&by_stack, free);
	return counts[0] == 1 ? found[0] : counts[1] == 1 ? found[1] : NULL;
}

/* A mutex records its owner. Of other locks, only a lone thread is sure. */
static bool holds_itself(struct target *target, const struct coro *running,
			 const struct os_thread *thread, uint64_t lock)
{
	static const char *const mutex[] = { "pthread_mutex_lock", "mtx_lock",
					     NULL };
	static const char *const others[] = {
		"lll_lock_wait", "rwlock_wrlock",     "rwlock_rdlock",
		"pthread_once",	 "cxa_guard_acquire", NULL
	};
	static const char *const timed[] = { "timed", "clocklock", NULL };
	uint64_t state;
	uint64_t owner;

	if (!lock || is_inside(running->stack, timed))
		return false;
	if (!is_inside(running->stack, mutex))
		return is_inside(running->stack, others) &&
		       thread_facts_of(target, thread).is_blocked &&
		       target->threads.count == 1;
	/* In a container, the owner has its own numbering of threads. */
	return target_read_uint(target, lock, 4, &state) &&
	       state == CONTENDED &&
	       target_read_uint(target, lock + OWNER_AT, 4, &owner) &&
	       (owner == (uint64_t)thread->tid ||
		(owner && target->threads.count == 1 &&
		 thread_facts_of(target, thread).is_blocked));
}

static void check(struct checks *checks, const struct coro *running)
{
	struct snapshot *snapshot = checks->snapshot;
	const struct scheduler *scheduler =
		snapshot_scheduler(snapshot, running);
	uint64_t lock = scheduler->thread ? find_futex(snapshot->runtime.target,
						       scheduler->thread)
					  : 0;

	if (!holds_itself(snapshot->runtime.target, running, scheduler->thread,
			  lock))
		return;

	struct finding *finding =
		findings_add(&checks->findings, FINDING_DEADLOCK);
	const struct coro *holder = find_holder(snapshot, scheduler, lock);
	struct text *line =
		holder ? checks_blame(checks, finding, holder) : NULL;

	text_printf(
		&finding->message,
		"thread %d waits for the C library's lock at %#" PRIx64
		", which it holds itself, so none of its coroutines can ever run",
		scheduler->thread->tid, lock);
	if (line)
		text_add(line,
			 "; by its stack, it has yielded with the lock held");
	if ((line = checks_blame(checks, finding, running)))
		text_add(line, "; it waits for the lock");
	no_memory_unless(
		map_put(&checks->explained, running->address, finding));
}

void check_os_locks(struct checks *checks)
{
	array_each (coro, &checks->snapshot->coros)
		if (coro->on_cpu)
			check(checks, coro);
}
