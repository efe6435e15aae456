#include "pmu/recorder.h"

#include "base/util.h"
#include "coro/backtrace.h"
#include "target/loaded.h"
#include "target/proc_status.h"
#include "target/process.h"

enum {
	STACK_COPY_SIZE = 1 << 15,
	KERNEL_DEPTH_MAX = 128,
};

/* A sample's copy of its stack, as the only memory that there is. */
struct copy {
	struct memory memory;
	const struct sample *sample;
};

static size_t read_copy(struct memory *memory, uint64_t address, void *buffer,
			size_t size)
{
	const struct sample *sample = ((struct copy *)memory)->sample;
	uint64_t offset = address - sample->sp;

	/* Refusing whole blocks keeps the target's cache out of it. */
	if (offset >= sample->stack_size ||
	    size > sample->stack_size - offset || size == TARGET_BLOCK_SIZE)
		return 0;
	memcpy(buffer, sample->stack + offset, size);
	return size;
}

static void process_free(void *pointer)
{
	struct recorded_process *process = pointer;

	stack_pool_fini(&process->stacks);
	site_cache_fini(&process->sites);
	if (!process->is_ours)
		target_free(process->target);
	caveats_fini(&process->caveats);
	free(process);
}

static struct target *open_process(int pid, struct caveats *caveats)
{
	struct error ignored;
	struct target *target = target_new(caveats, &ignored);

	if (target && process_open(target, pid, &ignored) &&
	    loaded_add_rest(target, &ignored))
		return target;
	target_free(target);
	return NULL;
}

static struct recorded_process *find_process(struct recorder *recorder, int pid)
{
	struct target *ours = recorder->view->target;
	struct recorded_process *process = map_get(&recorder->processes, pid);

	if (process)
		return process;
	process = calloc(1, sizeof(*process));
	if (!process || !map_put(&recorder->processes, pid, process)) {
		free(process);
		return NULL;
	}
	process->pid = pid;
	process->is_ours = ours && ours->pid == pid;
	if (!proc_status_text(pid, "Name", process->name,
			      sizeof(process->name)))
		strcpy(process->name, pid ? "[exited]" : "[idle]");
	if (process->is_ours)
		process->target = ours;
	else if (pid && recorder->processes.count <= RECORDER_PROCESSES_MAX)
		process->target = open_process(pid, &process->caveats);
	if (process->target)
		target_forget(process->target);
	process->sites.target = process->target;
	return process;
}

/* From its struct in the copy, or else from the snapshot. */
static bool identify(struct recorder *recorder, const struct sample *sample,
		     struct recorded_coroutine *out,
		     struct stack_bounds *bounds)
{
	*out = (struct recorded_coroutine){ .tid = sample->tid };

	const struct owner *owner =
		owners_find(&recorder->owners, sample->sp, 1);

	if ((!owner || owner->coro->kind != CORO_MAIN) &&
	    shape_find(&recorder->runtime, sample, &out->shape)) {
		*bounds = (struct stack_bounds){
			sample->sp, coro_usual_base(out->shape.address),
			out->shape.top
		};
		if (owner && owner->coro->address == out->shape.address &&
		    owner->coro->start == out->shape.start)
			out->kind = owner->coro->kind;
		return true;
	}
	if (!owner)
		return false;

	const struct coro *coro = owner->coro;
	const struct recorded_coroutine *known =
		map_get(&recorder->by_address, coro->address);

	*bounds = owner->bounds;
	out->kind = coro->kind;
	out->shape = known ? known->shape
			   : (struct shape){ .address = coro->address,
					     .start = coro->start,
					     .arg = coro->arg };
	return !known || !known->ended;
}

static struct recorded_coroutine *keep(struct recorder *recorder,
				       const struct recorded_coroutine *seen,
				       uint64_t sp)
{
	struct recorded_coroutine *known =
		map_get(&recorder->by_address, seen->shape.address);

	if (known && known->shape.start == seen->shape.start &&
	    known->shape.arg == seen->shape.arg &&
	    (!known->ended || known->last_sp == sp))
		return known;
	if (known)
		known->ended = true;
	known = malloc(sizeof(*known));
	if (!known || !array_add(&recorder->coroutines, known)) {
		free(known);
		return NULL;
	}
	*known = *seen;
	return map_put(&recorder->by_address, seen->shape.address, known)
		       ? known
		       : NULL;
}

static struct regs load_regs(const struct arch *arch, const uint64_t *values)
{
	struct regs regs = { 0 };

	for (size_t bit = 0; bit < arch->sampled.count; bit++)
		if (arch->sampled.regs[bit] != REG_NONE)
			regs_set(&regs, arch->sampled.regs[bit], *values++);
	return regs;
}

static bool unwind_sample(struct recorder *recorder,
			  const struct sample *sample,
			  const struct stack_bounds *bounds, uint64_t start,
			  struct recorded_stack *out)
{
	struct recorded_process *process = out->process;
	struct target *target = process->target;
	struct trace *trace = &recorder->trace;
	struct copy copy = { { .read = read_copy }, sample };

	if (!sample->regs)
		return true;
	out->truncated = !target || target->arch != recorder->arch;
	if (out->truncated)
		return true;

	struct regs regs = load_regs(target->arch, sample->regs);
	struct memory *real = target->memory;

	target->memory = &copy.memory;

	bool ok = unwind(&process->sites, &regs, true, bounds, trace);

	target->memory = real;
	if (!ok)
		return false;
	out->truncated =
		trace->end != (bounds->high ? TRACE_AT_BASE : TRACE_OUTERMOST);

	/* There the registers are partly the next coroutine's. */
	if (trace->frames.count &&
	    site_is_in(trace->frames.items[0].site, PLAN_SWITCH_FUNCTION) &&
	    regs.value[REG_PC] != trace->frames.items[0].site->function) {
		trace->frames.count = 1;
		out->truncated = false;
	} else {
		trace->frames.count = backtrace_own_depth(
			&(struct coro){ .start = start, .on_cpu = true },
			trace);
	}
	out->user = stack_intern(&process->stacks, trace);
	return out->user != NULL;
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

static struct recorded_stack *intern(struct recorder *recorder,
				     const struct sample *sample,
				     struct recorded_stack *wanted)
{
	uint64_t kernel[KERNEL_DEPTH_MAX];
	uint64_t hash = hash_mix((uintptr_t)wanted->user + wanted->event) ^
			(uintptr_t)wanted->process;

	for (size_t i = 0;
	     i < sample->chain_size && wanted->kernel_depth < KERNEL_DEPTH_MAX;
	     i++)
		if (sample->chain[i] < (uint64_t)PERF_CONTEXT_MAX) {
			kernel[wanted->kernel_depth++] = sample->chain[i];
			hash = hash_mix(hash ^ sample->chain[i]);
		}
	wanted->next = map_get(&recorder->stacks_by_hash, hash);
	for (struct recorded_stack *at = wanted->next; at; at = at->next)
		if (is_same_stack(at, wanted, kernel))
			return at;

	size_t size = wanted->kernel_depth * sizeof(*kernel);
	struct recorded_stack *stack = malloc(sizeof(*stack) + size);

	if (!stack || !array_add(&recorder->stacks, stack)) {
		free(stack);
		return NULL;
	}
	*stack = *wanted;
	memcpy(stack->kernel, kernel, size);
	return map_put(&recorder->stacks_by_hash, hash, stack) ? stack : NULL;
}

static struct recorded_stack *count_sample(struct recorder *recorder,
					   const struct sample *sample,
					   struct recorded_stack *wanted,
					   struct recorded_coroutine *coroutine)
{
	struct recorded_stack *stack = intern(recorder, sample, wanted);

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

const struct recorded_stack *recorder_add_pc(struct recorder *recorder,
					     struct sample sample, uint64_t pc,
					     const struct coro *coro)
{
	struct recorded_stack wanted = {
		.process = find_process(recorder, recorder->view->target->pid)
	};
	struct recorded_coroutine seen = { { .address = coro->address,
					     .start = coro->start,
					     .arg = coro->arg },
					   coro->kind,
					   .tid = sample.tid };
	struct recorded_coroutine *coroutine = NULL;
	struct frame frame = { 0 };
	struct trace trace = { .frames = { &frame, 1, 1 } };

	sample.chain = &pc;
	sample.chain_size = sample.in_kernel;
	if (!wanted.process ||
	    (coro->address && !(coroutine = keep(recorder, &seen, 0))))
		return NULL;
	if (!sample.in_kernel &&
	    (!(frame.site = site_get(&wanted.process->sites, pc, true)) ||
	     !(wanted.user = stack_intern(&wanted.process->stacks, &trace))))
		return NULL;
	return count_sample(recorder, &sample, &wanted, coroutine);
}

static bool take_sample(struct recorder *recorder, const struct sample *sample,
			unsigned event)
{
	struct recorded_stack wanted = {
		.process = find_process(recorder, sample->pid), .event = event
	};
	struct recorded_coroutine *coroutine = NULL;
	struct recorded_coroutine seen = { 0 };
	struct stack_bounds bounds = { 0 };

	if (!wanted.process)
		return false;
	if (wanted.process->is_ours && sample->sp &&
	    identify(recorder, sample, &seen, &bounds) &&
	    !(coroutine = keep(recorder, &seen, sample->sp)))
		return false;
	if (!unwind_sample(recorder, sample, &bounds, seen.shape.start,
			   &wanted))
		return false;

	struct recorded_stack *stack =
		count_sample(recorder, sample, &wanted, coroutine);

	if (!stack)
		return false;
	if (!recorder->keeps_samples ||
	    recorder->samples.count == RECORDER_RAW_MAX)
		return true;

	size_t raw_at = recorder->raw.length;

	if (sample->raw)
		text_add_bytes(&recorder->raw, sample->raw, sample->raw_size);
	return !recorder->raw.failed &&
	       array_add(&recorder->samples,
			 (struct recorded_sample){
				 stack, coroutine, sample->time, sample->period,
				 sample->pid, sample->tid, sample->cpu, raw_at,
				 sample->raw_size });
}

static void on_sample(struct collector_host *host, const struct sample *sample,
		      unsigned event)
{
	struct recorder *recorder = (struct recorder *)host;

	if (!recorder->out_of_memory)
		recorder->out_of_memory = !take_sample(recorder, sample, event);
}

static void on_exit_mark(struct collector_host *host,
			 const struct sample *sample, const struct shape *shape)
{
	struct recorder *recorder = (struct recorder *)host;
	struct recorded_coroutine seen = { .shape = *shape,
					   .tid = sample->tid };
	const struct owner *owner =
		owners_find(&recorder->owners, sample->sp, 1);
	struct recorded_coroutine *known =
		map_get(&recorder->by_address, shape->address);

	/* One of the snapshot's must be known to have gone. */
	if (!known && owner)
		known = keep(recorder, &seen, sample->sp);
	if (known && !known->ended) {
		known->ended = true;
		known->last_sp = sample->sp;
	}
}

/* Each sample takes this much of the kernel's buffer, whatever it copies. */
static unsigned choose_copy_size(const struct owners *owners)
{
	array_each (owner, &owners->stacks)
		if (stack_holds(&owner->bounds, owner->coro->sp) &&
		    owner->high - owner->coro->sp > STACK_COPY_SIZE / 2)
			return RECORDER_COPY_MAX;
	return STACK_COPY_SIZE;
}

bool recorder_init(struct recorder *recorder, struct view *view,
		   struct plan *plan, struct error *err)
{
	recorder->view = view;
	recorder->runtime = plan->runtime;
	recorder->outside.host.sample = on_sample;
	recorder->outside.host.exit = on_exit_mark;
	if (!owners_init(&recorder->owners, view->snapshot))
		return error_no_memory(err);

	struct recorded_process *first =
		find_process(recorder, plan->pid ?: getpid());

	if (!first || !first->target)
		return error_set(err, "cannot read /proc/self");
	recorder->arch = first->target->arch;
	for (size_t bit = 0; bit < recorder->arch->sampled.count; bit++)
		if (recorder->arch->sampled.regs[bit] != REG_NONE)
			plan->recording.regs_mask |= UINT64_C(1) << bit;
	if (!plan->recording.stack_size)
		plan->recording.stack_size =
			choose_copy_size(&recorder->owners);
	return true;
}

void recorder_fini(struct recorder *recorder)
{
	outside_fini(&recorder->outside);
	array_each (stack, &recorder->stacks)
		free(*stack);
	array_each (coroutine, &recorder->coroutines)
		free(*coroutine);
	array_fini(&recorder->stacks);
	array_fini(&recorder->coroutines);
	array_fini(&recorder->samples);
	text_fini(&recorder->raw);
	map_fini(&recorder->by_address, NULL);
	map_fini(&recorder->stacks_by_hash, NULL);
	map_fini(&recorder->processes, process_free);
	trace_fini(&recorder->trace);
	owners_fini(&recorder->owners);
}
