#include "perf/record/sampled_process.h"

#include "coro/backtrace.h"
#include "inferior/live/proc_status.h"
#include "inferior/live/process.h"
#include "inferior/modules.h"
#include "perf/collector/plan.h"

/* Memory that consists only of a sample's copy of its stack. */
struct copy {
	struct memory memory;
	const struct sample *sample;
};

static size_t read_copy(struct memory *memory, uint64_t address, void *buffer,
			size_t size)
{
	const struct sample *sample = ((struct copy *)memory)->sample;
	uint64_t offset = address - sample->sp;

	if (offset >= sample->stack_size || size > sample->stack_size - offset)
		return 0;
	memcpy(buffer, sample->stack + offset, size);
	return size;
}

static struct target *open_process(int pid, struct warnings *warnings)
{
	struct target *target = target_new(warnings, IGNORE_ERROR);

	if (target && process_open(target, pid, IGNORE_ERROR) &&
	    modules_add_missing(target, IGNORE_ERROR))
		return target;
	target_free(target);
	return NULL;
}

struct sampled_process *sampled_new(int pid, struct target *borrowed,
				    bool may_open)
{
	struct sampled_process *process = calloc(1, sizeof(*process));

	if (!process)
		return NULL;
	if (!proc_status_text(pid, "Name", process->name,
			      sizeof(process->name)))
		strcpy(process->name, pid ? "[exited]" : "[idle]");
	process->is_ours = borrowed != NULL;
	if (borrowed)
		process->target = borrowed;
	else if (pid && may_open)
		process->target = open_process(pid, &process->warnings);
	if (process->target)
		target_clear_cache(process->target);
	process->sites = snapshot_site_cache(process->target);
	return process;
}

void sampled_free(void *pointer)
{
	struct sampled_process *process = pointer;

	if (!process)
		return;
	trace_fini(&process->trace);
	stack_pool_fini(&process->stacks);
	site_cache_fini(&process->sites);
	if (!process->is_ours)
		target_free(process->target);
	warnings_fini(&process->warnings);
	free(process);
}

const struct stack *sampled_unwind(struct sampled_process *process,
				   const struct sample *sample,
				   const struct stack_bounds *bounds,
				   uint64_t start, bool *truncated)
{
	struct target *target = process->target;
	struct trace *trace = &process->trace;
	struct copy copy = { { .read = read_copy, .uncached = true }, sample };
	struct regs regs = arch_sampled_regs(target->arch, sample->regs);
	struct memory *real = target->memory;

	target->memory = &copy.memory;

	bool ok = unwind(&process->sites, &regs, true, bounds, trace);

	target->memory = real;
	if (!ok)
		return NULL;
	*truncated =
		trace->end != (bounds->high ? TRACE_AT_BASE : TRACE_OUTERMOST);

	/*
	 * Inside the switch, some registers already belong to the next
	 * coroutine, so only the first frame can be trusted.
	 */
	if (trace->frames.count &&
	    site_is_in(trace->frames.items[0].site,
		       coro_functions[FUNCTION_SWITCH]) &&
	    regs.value[REG_PC] != trace->frames.items[0].site->function) {
		trace->frames.count = 1;
		*truncated = false;
	} else {
		trace->frames.count = backtrace_own_depth(
			&(struct coro){ .start = start, .on_cpu = true },
			trace);
	}
	return stack_intern(&process->stacks, trace);
}
