#include "perf/record/recorder.h"

enum {
	STACK_COPY_SIZE = 1 << 15,
	KERNEL_DEPTH_MAX = 128,
};

static struct sampled_process *find_process(struct recorder *recorder, int pid)
{
	struct target *ours = recorder->view->target;
	struct sampled_process *process = map_get(&recorder->processes, pid);

	if (process)
		return process;
	process =
		sampled_new(pid, ours && ours->pid == pid ? ours : NULL,
			    recorder->processes.count < RECORDER_PROCESSES_MAX);
	if (process && map_put(&recorder->processes, pid, process))
		return process;
	sampled_free(process);
	return NULL;
}

static bool is_same_stack(const struct recorded_stack *a,
			  const struct recorded_stack *b,
			  const uint64_t *kernel)
{
	return a->process == b->process && a->user == b->user &&
	       a->truncated == b->truncated && a->event == b->event &&
	       a->kernel_depth == b->kernel_depth &&
	       memcmp(a->kernel, kernel, a->kernel_depth * sizeof(*kernel)) ==
		       0;
}

static struct recorded_stack *intern_stack(struct recorder *recorder,
					   const struct sample *sample,
					   struct recorded_stack *key)
{
	uint64_t kernel[KERNEL_DEPTH_MAX];
	uint64_t hash = hash_mix((uintptr_t)key->user + key->event) ^
			(uintptr_t)key->process;

	for (size_t i = 0; i < sample->chain_size; i++) {
		if (sample->chain[i] >= (uint64_t)PERF_CONTEXT_MAX)
			continue;
		if (key->kernel_depth == KERNEL_DEPTH_MAX) {
			key->truncated = true;
			break;
		}
		kernel[key->kernel_depth++] = sample->chain[i];
		hash = hash_mix(hash ^ sample->chain[i]);
	}
	key->next = map_get(&recorder->stacks_by_hash, hash);
	for (struct recorded_stack *at = key->next; at; at = at->next)
		if (is_same_stack(at, key, kernel))
			return at;

	size_t size = key->kernel_depth * sizeof(*kernel);
	struct recorded_stack *stack = malloc(sizeof(*stack) + size);

	if (!stack || !array_add(&recorder->stacks, stack)) {
		free(stack);
		return NULL;
	}
	*stack = *key;
	memcpy(stack->kernel, kernel, size);
	return map_put(&recorder->stacks_by_hash, hash, stack) ? stack : NULL;
}

static struct recorded_stack *count_sample(struct recorder *recorder,
					   const struct sample *sample,
					   struct recorded_stack *key,
					   struct recorded_coroutine *coroutine)
{
	struct recorded_stack *stack = intern_stack(recorder, sample, key);

	if (!stack)
		return NULL;
	stack->count++;
	stack->weight += sample->period;
	recorder->sample_count++;
	recorder->truncated_count += stack->truncated;
	if (coroutine)
		coroutine->samples++;
	return stack;
}

static void keep_raw_sample(struct recorder *recorder,
			    const struct sample *sample,
			    const struct recorded_stack *stack,
			    const struct recorded_coroutine *coroutine)
{
	if (!recorder->keeps_samples ||
	    recorder->samples.count == RECORDER_RAW_MAX)
		return;

	size_t raw_at = recorder->raw.length;

	if (sample->raw)
		text_add_bytes(&recorder->raw, sample->raw, sample->raw_size);
	if (!recorder->raw.failed)
		no_memory_unless(array_add(
			&recorder->samples,
			(struct recorded_sample){
				stack, coroutine, sample->time, sample->period,
				sample->pid, sample->tid, sample->cpu, raw_at,
				sample->raw_size }));
}

const struct recorded_stack *recorder_add_stack(struct recorder *recorder,
						const struct sample *sample,
						const struct stack *user,
						const struct coro *coro)
{
	struct recorded_stack key = {
		.process = find_process(recorder, recorder->view->target->pid),
		.user = user
	};
	struct recorded_coroutine candidate = { { .address = coro->address,
						  .start = coro->start,
						  .arg = coro->arg },
						coro->kind,
						.tid = sample->tid };
	struct recorded_coroutine *coroutine = NULL;

	if (!key.process ||
	    (coro->address && !(coroutine = seen_coroutines_keep(
					&recorder->seen, &candidate, 0))))
		return NULL;

	const struct recorded_stack *stack =
		count_sample(recorder, sample, &key, coroutine);

	if (stack && user && !sample->chain)
		keep_raw_sample(recorder, sample, stack, coroutine);
	return stack;
}

const struct recorded_stack *recorder_add_pc(struct recorder *recorder,
					     struct sample sample, uint64_t pc,
					     const struct coro *coro)
{
	struct sampled_process *process =
		find_process(recorder, recorder->view->target->pid);
	const struct stack *user = NULL;
	struct frame frame = { 0 };
	struct trace trace = { .frames = { &frame, 1, 1 } };

	sample.chain = &pc;
	sample.chain_size = sample.in_kernel;
	if (!process || (!sample.in_kernel &&
			 (!(frame.site = site_get(&process->sites, pc, true)) ||
			  !(user = stack_intern(&process->stacks, &trace)))))
		return NULL;
	return recorder_add_stack(recorder, &sample, user, coro);
}

static bool take_sample(struct recorder *recorder, const struct sample *sample,
			unsigned event)
{
	struct recorded_stack key = {
		.process = find_process(recorder, sample->pid), .event = event
	};
	struct recorded_coroutine *coroutine = NULL;
	struct recorded_coroutine candidate = { 0 };
	struct stack_bounds bounds = { 0 };

	if (!key.process)
		return false;
	if (key.process->is_ours && sample->sp &&
	    seen_coroutines_identify(&recorder->seen, sample, &candidate,
				     &bounds) &&
	    !(coroutine = seen_coroutines_keep(&recorder->seen, &candidate,
					       sample->sp)))
		return false;

	if (recorder->chosen &&
	    !(coroutine && !coroutine->ended &&
	      map_get(recorder->chosen, coroutine->shape.address)))
		return true;

	const struct target *target = key.process->target;

	if (!target || target->arch != recorder->arch)
		key.truncated = sample->regs != NULL;
	else if (sample->regs &&
		 !(key.user = sampled_unwind(key.process, sample, &bounds,
					     candidate.shape.start,
					     &key.truncated)))
		return false;

	struct recorded_stack *stack =
		count_sample(recorder, sample, &key, coroutine);

	if (stack)
		keep_raw_sample(recorder, sample, stack, coroutine);
	return stack != NULL;
}

static void on_sample(struct collector_callbacks *callbacks,
		      const struct sample *sample, unsigned event)
{
	no_memory_unless(
		take_sample((struct recorder *)callbacks, sample, event));
}

static void on_coroutine_exit(struct collector_callbacks *callbacks,
			      const struct sample *sample,
			      const struct shape *shape)
{
	struct recorder *recorder = (struct recorder *)callbacks;

	seen_coroutines_note_exit(&recorder->seen, sample, shape);
}

/*
 * Each sample takes the full copy size in the kernel's buffer, however shallow
 * its stack is. So use the largest size only if some stack is deep.
 */
static unsigned choose_copy_size(const struct snapshot *snapshot)
{
	if (!snapshot)
		return STACK_COPY_SIZE;
	array_each (extent, &snapshot->index.sorted)
		if (stack_holds(&extent->stack.bounds, extent->coro->sp) &&
		    extent->stack.bounds.high - extent->coro->sp >
			    STACK_COPY_SIZE / 2)
			return RECORDER_COPY_MAX;
	return STACK_COPY_SIZE;
}

bool recorder_init(struct recorder *recorder, struct view *view,
		   struct plan *plan, struct error *err)
{
	recorder->view = view;
	recorder->seen.layout = plan->runtime.layout;
	recorder->outside.callbacks.sample = on_sample;
	recorder->outside.callbacks.exit = on_coroutine_exit;
	recorder->seen.snapshot = view->snapshot;
	if (view->snapshot && !snapshot_index_stacks(view->snapshot))
		return error_no_memory(err);

	struct sampled_process *first =
		find_process(recorder, plan->pid ?: getpid());

	if (!first)
		return error_no_memory(err);
	if (!first->target)
		return error_set(err, "cannot read /proc/self");
	recorder->arch = first->target->arch;
	plan->recording.regs_mask = arch_sampled_mask(recorder->arch);
	if (!plan->recording.stack_size)
		plan->recording.stack_size = choose_copy_size(view->snapshot);
	return true;
}

void recorder_fini(struct recorder *recorder)
{
	outside_fini(&recorder->outside);
	array_fini_owned(&recorder->stacks);
	array_fini(&recorder->samples);
	text_fini(&recorder->raw);
	map_fini(&recorder->stacks_by_hash, NULL);
	map_fini(&recorder->processes, sampled_free);
	seen_coroutines_fini(&recorder->seen);
}
