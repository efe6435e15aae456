#include "export/core/core_export.h"

#include "coro/backtrace.h"
#include "export/core/from_core.h"
#include "export/core/from_process.h"
#include "export/core/threads.h"
#include "inferior/core/core.h"

/* Give a thread that did not stop the fp that our unwinder has found for it. */
static bool complete_registers(struct snapshot *snapshot, struct error *err)
{
	struct target *target = snapshot->runtime.target;

	array_each (coro, &snapshot->coros) {
		struct os_thread *thread =
			(struct os_thread *)snapshot_scheduler(snapshot, coro)
				->thread;

		if (!coro->on_cpu || !thread ||
		    regs_has(&thread->regs, target->arch->fp))
			continue;
		if (!backtrace_take(snapshot, coro, err))
			return false;
		regs_set(&thread->regs, target->arch->fp,
			 snapshot->trace.found_fp);
	}
	return true;
}

bool core_export_write(const struct selection *chosen, int fd, const char *path,
		       struct core_export *out, struct error *err)
{
	struct target *target = chosen->snapshot->runtime.target;
	bool live = target->kind == TARGET_PROCESS;
	CLEANUP(core_writer_fini)
	struct core_writer writer = {
		.target = target,
		.fd = fd,
		.path = path,
		.notes.target = target,
	};
	CLEANUP(from_process_fini) struct from_process process = { 0 };
	struct from_core core;

	if (target->kind == TARGET_REMOTE)
		return error_set(err,
				 "a remote target does not tell which memory "
				 "belongs in a core; run st_export on its "
				 "machine, or load a core of it here");
	if (!complete_registers(chosen->snapshot, err) ||
	    !(live ? from_process_plan(&process, &writer, err)
		   : from_core_plan(&core, &writer, err)) ||
	    !threads_add(&writer.notes, chosen, out, err) ||
	    !core_writer_write_headers(&writer, err))
		return false;
	out->bytes = writer.data_at + writer.data_size;
	return live ? from_process_copy(&process, err)
		    : from_core_copy(&core, err);
}

bool core_export_made(const char *path)
{
	CLEANUP(warnings_fini) struct warnings warnings = { 0 };
	struct target *target = target_new(&warnings, IGNORE_ERROR);
	bool made = target && core_attach(target, path, IGNORE_ERROR) &&
		    target->tid_base;

	target_free(target);
	return made;
}
