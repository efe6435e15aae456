#include "serve/live_view.h"

#include "coro/backtrace.h"
#include "coro/watched.h"
#include "inferior/debug_files.h"
#include "inferior/live/process.h"
#include "inferior/live/tasks.h"
#include "inferior/modules.h"

static uint64_t find_function(const struct target *target,
			      enum coro_function function)
{
	struct symbol symbol = { 0 };

	array_each (module, &target->modules)
		if (module_symbol_named(module, coro_functions[function],
					&symbol))
			break;
	return symbol.address;
}

bool live_view_open(struct live_view *view, struct error *err)
{
	struct target *target = target_new(&view->warnings, err);

	if (!target || !process_open(target, view->stub->pid, err) ||
	    !modules_add_missing(target, err) ||
	    !debug_files_add(target, err) ||
	    !(registers_are_known(target->arch) ||
	      error_set(
		      err,
		      "it works on x86-64 and AArch64, and this program is for %s",
		      target->arch->name))) {
		target_free(target);
		return false;
	}
	live_view_close(view);
	view->target = target;
	view->stub->arch = target->arch;
	snapshot_cache_init(&view->cache, target, NULL);
	view->snapshot = snapshot_empty(&view->cache);
	view->identities.snapshot = &view->snapshot;
	view->exit_pc = find_function(target, FUNCTION_EXIT);
	view->free_pc = find_function(target, FUNCTION_FREE_STACK);
	return true;
}

void live_view_close(struct live_view *view)
{
	identities_fini(&view->identities);
	snapshot_fini(&view->snapshot);
	snapshot_cache_fini(&view->cache);
	runtime_fini(&view->known);
	target_free(view->target);
	warnings_fini(&view->warnings);
	*view = (struct live_view){ .stub = view->stub };
}

void live_view_note_change(struct live_view *view)
{
	view->is_current = false;
	target_clear_cache(view->target);
}

static void read_threads(struct live_view *view)
{
	struct target *target = view->target;
	CLEANUP(tasks_fini) struct tasks tasks;

	tasks_list(&tasks, target->pid, IGNORE_ERROR);
	target->threads.count = 0;
	array_each (tid, &tasks) {
		const struct text *digits = stub_registers(view->stub, *tid);

		if (digits)
			no_memory_unless(array_add(
				&target->threads,
				(struct os_thread){
					.tid = *tid,
					.regs = registers_parse(target->arch,
								digits) }));
	}
}

/* The idle coroutine is the first to start, and has few frames. */
static void find_creator(struct live_view *view)
{
	struct snapshot *snapshot = &view->snapshot;

	array_each (coro, &snapshot->coros)
		if (!view->creator_pc && coro->kind != CORO_MAIN)
			view->creator_pc = backtrace_creator_pc(snapshot, coro);
}

void live_view_update(struct live_view *view, unsigned detail)
{
	struct snapshot *snapshot = &view->snapshot;

	if (view->is_current && !(detail & ~snapshot->detail))
		return;
	if (view->files_changed || !snapshot->runtime.schedulers.count)
		live_view_open(view, IGNORE_ERROR);
	identities_forget(&view->identities);
	snapshot_fini(snapshot);
	warnings_fini(&view->warnings);
	view->warnings = (struct warnings){ 0 };
	read_threads(view);
	view->is_current = true;
	if (!view->target->threads.count ||
	    !snapshot_init(snapshot, &view->cache, detail, IGNORE_ERROR)) {
		snapshot_fini(snapshot);
		*snapshot = snapshot_empty(&view->cache);
		snapshot->detail = detail;
		return;
	}
	find_creator(view);

	/* Keep the layout, but not the result of a search. */
	runtime_keep(&view->known, &snapshot->runtime);
	view->known.searched = false;
	view->cache.known = &view->known;
}

const struct scheduler *live_view_scheduler(const struct live_view *view,
					    int tid)
{
	array_each (scheduler, &view->snapshot.runtime.schedulers)
		if (scheduler->thread && scheduler->thread->tid == tid)
			return scheduler;
	return NULL;
}

bool live_view_is_in(struct live_view *view, uint64_t pc,
		     enum coro_function function)
{
	const struct site *site = snapshot_site(&view->snapshot, pc, true);

	return site && site_is_in(site, coro_functions[function]);
}

bool live_view_is_in_loader(struct live_view *view, uint64_t pc)
{
	const struct site *site = snapshot_site(&view->snapshot, pc, true);

	return site &&
	       ((site->module &&
		 string_starts(path_name(site->module->path), "ld-")) ||
		string_starts_any(site->symbol.name, "_dl_", "__jit_debug_"));
}

/* The scheduler names the next coroutine just before sp moves, so check sp. */
static uint64_t guess_running(struct live_view *view,
			      const struct scheduler *scheduler,
			      const struct regs *regs)
{
	const struct runtime *runtime = &view->snapshot.runtime;
	uint64_t current_at = scheduler_current_at(runtime, scheduler);
	uint64_t sp = regs->value[view->target->arch->sp];
	const struct site *site =
		snapshot_site(&view->snapshot, regs->value[REG_PC], true);
	struct coro_stack stack;
	struct coro coro;
	uint64_t address;

	if (!current_at || !site ||
	    !target_read_now(view->target, current_at, sizeof(address),
			     &address) ||
	    !coro_read(runtime, address, &coro))
		return 0;
	if (coro.kind == CORO_MAIN)
		return runtime_is_scheduling_function(site->symbol.name)
			       ? 0
			       : address;
	return coro_read_stack(runtime, &coro, &stack) &&
			       stack_holds(&stack.bounds, sp)
		       ? address
		       : 0;
}

uint64_t live_view_running(struct live_view *view, int tid)
{
	const struct scheduler *scheduler = live_view_scheduler(view, tid);
	const struct stop *stop = &view->stub->stop;
	struct regs regs = stop->regs;

	if (scheduler) {
		if (tid != stop->tid || !regs_has(&regs, REG_PC))
			regs = registers_parse(view->target->arch,
					       stub_registers(view->stub, tid)
						       ?: &(struct text){ 0 });

		uint64_t address = guess_running(view, scheduler, &regs);

		if (address)
			return address;
	} else if (view->snapshot.runtime.schedulers.count &&
		   !view->snapshot.runtime.thread_local) {
		return 0;
	}
	live_view_update(view, 0);
	if ((scheduler = live_view_scheduler(view, tid)))
		snapshot_each_of (coro, &view->snapshot, scheduler)
			if (coro->on_cpu)
				return coro->address;
	return 0;
}

/* Its saved registers are its creator's, and mean nothing on this stack. */
static void place_at_start(const struct live_view *view,
			   const struct coro *coro, struct regs *regs)
{
	enum { X86_RDI = 5, ARM_X0 = 0 };
	const struct arch *arch = view->target->arch;
	bool has_link = arch->link != REG_NONE;

	regs_set(regs, REG_PC, coro->start);
	regs_set(regs, arch->sp, coro->sp - (has_link ? 0 : arch->word_size));
	regs_set(regs, has_link ? ARM_X0 : X86_RDI, coro->arg);
	if (has_link)
		regs_set(regs, arch->link, live_view_last_return(view));
}

bool live_view_saved_registers(struct live_view *view, uint64_t address,
			       struct saved_registers *out)
{
	const struct runtime *runtime = &view->snapshot.runtime;
	const struct arch *arch = view->target->arch;
	struct coro coro;

	*out = (struct saved_registers){ 0 };
	if (!runtime->schedulers.count || !coro_read(runtime, address, &coro) ||
	    !coro_read_context(runtime, &coro, &out->regs))
		return false;
	out->regs.value[REG_PC] &= ~view->target->non_address_bits;
	if (coro.kind != CORO_MAIN && coro.sp == coro_frames_base(&coro) &&
	    coro.state != CORO_ZOMBIE)
		place_at_start(view, &coro, &out->regs);
	return arch != &arch_aarch64 ||
	       target_read(view->target,
			   coro_context_address(runtime, &coro) +
				   arch->context.count * arch->word_size,
			   out->vectors, sizeof(out->vectors));
}
