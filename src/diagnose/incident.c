#include "diagnose/incident.h"

#include "coro/backtrace.h"
#include "diagnose/asan_report.h"
#include "srs/persona.h"

/* The numbers that x86 and ARM have, and most others. */
static const char *const signal_names[] = {
	NULL,	   "SIGHUP",  "SIGINT",	   "SIGQUIT", "SIGILL",	   "SIGTRAP",
	"SIGABRT", "SIGBUS",  "SIGFPE",	   "SIGKILL", "SIGUSR1",   "SIGSEGV",
	"SIGUSR2", "SIGPIPE", "SIGALRM",   "SIGTERM", "SIGSTKFLT", "SIGCHLD",
	"SIGCONT", "SIGSTOP", "SIGTSTP",   "SIGTTIN", "SIGTTOU",   "SIGURG",
	"SIGXCPU", "SIGXFSZ", "SIGVTALRM", "SIGPROF", "SIGWINCH",  "SIGIO",
	"SIGPWR",  "SIGSYS",
};

const char *incident_signal_name(const struct target *target, int signal)
{
	/* MIPS has its own, but for these. */
	static const unsigned shared = 0xeb7e;

	if (signal < 0 || signal >= (int)COUNT_OF(signal_names))
		return NULL;
	if (target->arch->machine != EM_MIPS || (shared >> signal & 1))
		return signal_names[signal];
	return signal == 10 ? "SIGBUS" : NULL;
}

static bool is_crash(const struct target *target, int signal)
{
	static const char *const names[] = { "SIGSEGV", "SIGBUS",  "SIGILL",
					     "SIGFPE",	"SIGABRT", "SIGSYS" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (string_is(incident_signal_name(target, signal), names[i]))
			return true;
	return false;
}

/* A debugger's own, which say nothing of the program. */
static bool is_debuggers(const struct target *target, int signal)
{
	const char *name = incident_signal_name(target, signal);

	return !signal || string_is(name, "SIGSTOP") ||
	       (target->kind != TARGET_CORE &&
		(string_is(name, "SIGTRAP") || string_is(name, "SIGINT")));
}

/* The kernel puts the thread that took the signal first. */
static const struct os_thread *choose_thread(const struct snapshot *snapshot)
{
	const struct target *target = snapshot->runtime.target;

	array_each (thread, &target->threads)
		if (is_crash(target, thread->signal.number))
			return thread;
	array_each (thread, &target->threads)
		if (!is_debuggers(target, thread->signal.number))
			return thread;
	array_each (coro, &snapshot->coros)
		if (coro->on_cpu && coro->kind != CORO_IDLE)
			return snapshot_scheduler(snapshot, coro)->thread;
	return snapshot->runtime.schedulers.items[0].thread;
}

/* The kernel's frame under a handler has the trap that called for it. */
static bool read_first_fault(struct incident *incident, struct target *target,
			     uint64_t frame)
{
	const struct fault_record *record = &target->arch->fault;
	enum {
		INVALID_OPCODE = 6,
		PROTECTION = 13,
		PAGE_FAULT = 14,
	};
	uint64_t trap = 0;
	uint64_t told = 0;

	if (!record->trap_at)
		return true;
	target_read_word(target, frame + record->trap_at, &trap);
	target_read_uint(target, frame + record->info_at, 4, &told);
	incident->has_address =
		trap == PAGE_FAULT &&
		target_read_word(target, frame + record->address_at,
				 &incident->address);
	if (trap == PAGE_FAULT)
		incident->first_signal = told == 7 ? 7 : 11;
	else if (trap == PROTECTION || trap == INVALID_OPCODE)
		incident->first_signal = trap == PROTECTION ? 11 : 4;
	else if (told == 8)
		incident->first_signal = 8;
	return incident->first_signal;
}

static bool has_frame(const struct trace *trace, size_t first,
		      bool (*matches)(const char *function))
{
	for (size_t i = first; i < trace->frames.count; i++) {
		const struct source_places *places =
			site_places(trace->frames.items[i].site);

		if (places)
			array_each (place, &places->list)
				if (matches(place->function))
					return true;
	}
	return false;
}

static bool is_abort(const char *function)
{
	return string_is(function, "abort") ||
	       string_is(function, "__GI_abort");
}

/* Look under every handler, for where the trouble began. */
static void find_first(struct incident *incident, struct target *target,
		       struct trace *trace)
{
	size_t under = 0;

	for (size_t i = 0; i + 1 < trace->frames.count; i++)
		if (trace->frames.items[i].site->rules.signal_frame)
			under = i + 1;
	if (has_frame(trace, 0, personas_aborts_on_request))
		incident->cause = CAUSE_REQUESTED;
	if (!under || incident->cause != CAUSE_FAULT)
		return;
	incident->first_signal = 0;
	incident->has_address = false;
	incident->in_handler = true;
	if (has_frame(trace, under, is_abort))
		incident->first_signal = 6;
	else if (!read_first_fault(incident, target,
				   trace->frames.items[under - 1].sp))
		incident->cause = CAUSE_REQUESTED;
	trace->frames.count -= under;
	memmove(trace->frames.items, trace->frames.items + under,
		trace->frames.count * sizeof(struct frame));
}

bool incident_init(struct incident *incident, struct snapshot *snapshot,
		   struct error *err)
{
	struct target *target = snapshot->runtime.target;
	const struct os_thread *thread = choose_thread(snapshot);
	struct trace *trace = &snapshot->trace;

	*incident = (struct incident){ .thread = thread };
	if (!thread)
		return true;
	array_each (coro, &snapshot->coros)
		if (coro->on_cpu &&
		    snapshot_scheduler(snapshot, coro)->thread == thread)
			incident->running = coro;
	if (incident->running
		    ? !backtrace_take(snapshot, incident->running, err)
		    : !unwind(&snapshot->sites, &thread->regs, true,
			      &(struct stack_bounds){ 0 }, trace))
		return error_no_memory(err);

	const struct signal_info *signal = &thread->signal;

	if (!is_debuggers(target, signal->number)) {
		bool sent = signal->sent && signal->sender != target->pid;

		incident->cause = sent || !is_crash(target, signal->number)
					  ? CAUSE_SENT
					  : CAUSE_FAULT;
		incident->signal = incident->first_signal = signal->number;
		incident->sender = sent ? signal->sender : 0;
		incident->has_address = signal->has_address;
		incident->address = signal->address;
	}
	if (incident->cause == CAUSE_FAULT)
		find_first(incident, target, trace);
	incident->stack = stack_intern(&snapshot->stacks, trace);
	if (!incident->stack)
		return error_no_memory(err);
	return incident->cause != CAUSE_FAULT || !target_is_sanitized(target) ||
	       asan_report_find(target, &incident->report, err);
}

void incident_fini(struct incident *incident)
{
	text_fini(&incident->report);
}
