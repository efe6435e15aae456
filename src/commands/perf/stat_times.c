/* pmu_stat on a core without a table, which has only each thread's CPU time. */
#include "commands/perf/stat_report.h"
#include "output/columns.h"

static const char ADVICE[] =
	"the core has no counts by coroutine; to have them next time, run "
	"`pmu_stat start` and detach, or start the program with "
	"LD_PRELOAD=libstplugin-agent.so";

/* Only the kernel fills these in; gcore leaves zeros. */
static bool has_times(const struct target *target)
{
	array_each (thread, &target->threads)
		if (thread->user_us || thread->system_us)
			return true;
	return false;
}

static void emit_times(const struct target *target, struct emitter *to)
{
	enum emit_type type = has_times(target) ? EMIT_INTEGER : EMIT_NULL;

	emit_null(to, "helper_tid");
	emit_null(to, "mode");
	emit_null(to, "lost");
	emit_array(to, "events");
	emit_end(to);
	emit_array(to, "coroutines");
	emit_end(to);
	emit_array(to, "threads");
	array_each (thread, &target->threads) {
		emit_object(to, NULL);
		emit_integer(to, "tid", thread->tid);
		emit_object(to, "counts");
		emit_end(to);
		emit(to, "user_us", type, thread->user_us);
		emit(to, "system_us", type, thread->system_us);
		emit_bool(to, "whole_process", thread->tid == target->pid);
		emit_end(to);
	}
	emit_end(to);
}

void stat_times_answer(struct request *request, const struct target *target)
{
	AUTO_TEXT struct text cells = { 0 };

	warnings_add(&request->warnings, "%s", ADVICE);
	if (request->emitter) {
		emit_times(target, request->emitter);
		return;
	}
	if (!has_times(target)) {
		text_add(request->text, "The core holds no CPU times; only "
					"cores that the kernel dumps do.\n");
		return;
	}
	text_add(&cells, "user\tsystem\tCPU time since the start\n");
	array_each (thread, &target->threads) {
		text_add_real(&cells, "%.3f s\t",
			      (double)thread->user_us / 1e6);
		text_add_real(&cells, "%.3f s\t",
			      (double)thread->system_us / 1e6);
		text_printf(&cells, "%s %d\n",
			    thread->tid == target->pid ? "all of process"
						       : "thread",
			    thread->tid);
	}
	columns_write(&cells, request->text);
}
