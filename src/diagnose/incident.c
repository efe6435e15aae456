#include "diagnose/incident.h"

#include "coro/backtrace.h"
#include "diagnose/asan_report.h"
#include "srs/srs.h"

enum {
	SIGNAL_ILL = 4,
	SIGNAL_ABRT = 6,
	SIGNAL_BUS = 7,
	SIGNAL_FPE = 8,
	SIGNAL_SEGV = 11,
};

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
	/* MIPS numbers signals differently, except for those in this mask. */
	static const unsigned shared = 0xeb7e;

	if (signal < 0 || signal >= (int)COUNT_OF(signal_names))
		return NULL;
	if (target->arch->machine != EM_MIPS || (shared >> signal & 1))
		return signal_names[signal];
	return signal == 10 ? "SIGBUS" : NULL;
}

void incident_write_signal(const struct target *target, int signal,
			   struct text *out)
{
	const char *name = incident_signal_name(target, signal);

	if (name || !signal)
		text_add(out, name ?: "a signal");
	else
		text_printf(out, "signal %d", signal);
}

static bool is_crash(const struct target *target, int signal)
{
	return string_is_any(incident_signal_name(target, signal), "SIGSEGV",
			     "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT", "SIGSYS");
}

/* Whether a debugger caused SIGNAL, so that it says nothing of the program. */
static bool is_debugger_signal(const struct target *target, int signal)
{
	const char *name = incident_signal_name(target, signal);

	return !signal || string_is(name, "SIGSTOP") ||
	       (target->kind != TARGET_CORE &&
		string_is_any(name, "SIGTRAP", "SIGINT"));
}

/* The kernel puts the thread that took the signal first. */
static const struct os_thread *choose_thread(const struct snapshot *snapshot)
{
	const struct target *target = snapshot->runtime.target;

	array_each (thread, &target->threads)
		if (is_crash(target, thread->signal.number))
			return thread;
	array_each (thread, &target->threads)
		if (!is_debugger_signal(target, thread->signal.number))
			return thread;
	array_each (coro, &snapshot->coros)
		if (coro->on_cpu && coro->kind != CORO_IDLE)
			return snapshot_scheduler(snapshot, coro)->thread;
	return snapshot->runtime.schedulers.items[0].thread;
}

/* Read the trap that caused a signal from the kernel's signal FRAME. */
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
	uint64_t info_signal = 0;

	if (!record->trap_at)
		return false;
	target_read_word(target, frame + record->trap_at, &trap);
	target_read_uint(target, frame + record->info_at, 4, &info_signal);
	if (trap == PAGE_FAULT)
		incident->first_signal =
			info_signal == SIGNAL_BUS ? SIGNAL_BUS : SIGNAL_SEGV;
	else if (trap == PROTECTION || trap == INVALID_OPCODE)
		incident->first_signal =
			trap == PROTECTION ? SIGNAL_SEGV : SIGNAL_ILL;
	else if (info_signal == SIGNAL_FPE)
		incident->first_signal = SIGNAL_FPE;
	else
		return false;
	incident->has_address =
		trap == PAGE_FAULT &&
		target_read_word(target, frame + record->address_at,
				 &incident->address);
	return true;
}

/* The frames of one signal handler, or those under all of them. */
struct segment {
	const struct frame *first, *end;
};

static struct segment segment_from(const struct trace *trace,
				   const struct frame *first)
{
	const struct frame *last = array_last(&trace->frames);
	const struct frame *end = first;

	while (end <= last && (end == last || !end->site->rules.signal_frame))
		end++;
	return (struct segment){ first, end };
}

/* The outermost frame of LAYER with a function that MATCHES, or NULL. */
static const struct frame *find_frame(struct segment segment,
				      bool (*matches)(const char *function))
{
	for (const struct frame *frame = segment.end; frame > segment.first;) {
		const struct source_places *places =
			site_places((--frame)->site);

		if (places)
			array_each (place, &places->list)
				if (matches(place->function))
					return frame;
	}
	return NULL;
}

static bool is_abort(const char *function)
{
	return string_is_any(function, "abort", "__GI_abort");
}

static bool is_assertion(const char *function)
{
	return function && strstr(function, "__assert_");
}

static bool is_runtime_api(const char *function)
{
	return coro_public_function(function);
}

/* A library aborts for a failure: an assertion, a bad heap, an exception. */
static bool aborts_for_failure(struct segment segment)
{
	const struct frame *caller = find_frame(segment, is_abort);

	if (!caller || ++caller == segment.end)
		return false;

	const struct site *site = caller->site;
	const char *name = site->symbol.name;

	return !site->module || !site->module->is_program ||
	       string_starts_any(name, "__", "_ZN9__gnu_cxx",
				 "_ZN11__sanitizer");
}

static void cut_above(struct trace *trace, const struct frame *first)
{
	trace->frames.count -= first - trace->frames.items;
	memmove(trace->frames.items, first,
		trace->frames.count * sizeof(*first));
}

/*
 * Look below every signal handler for the first fault. If there is none, the
 * handler itself has crashed, or has ended the program on purpose.
 */
static void find_first(struct incident *incident, struct target *target,
		       struct trace *trace, bool raised)
{
	const struct frame *end = trace->frames.items + trace->frames.count;
	struct segment top = segment_from(trace, trace->frames.items);
	struct segment origin = top;

	for (struct segment segment = top; segment.end < end;) {
		uint64_t signal_frame = segment.end->sp;

		segment = segment_from(trace, segment.end + 1);
		if (find_frame(segment, is_abort)) {
			incident->first_signal = SIGNAL_ABRT;
			incident->has_address = false;
		} else if (!read_first_fault(incident, target, signal_frame)) {
			continue;
		}
		origin = segment;
	}
	incident->in_handler = origin.first != top.first;
	incident->asserted = find_frame(origin, is_assertion);
	if (incident->first_signal == SIGNAL_ABRT &&
	    find_frame(origin, srs_aborts_on_request)) {
		incident->cause = CAUSE_REQUESTED;
	} else if (origin.end < end && !incident->in_handler && raised &&
		   !aborts_for_failure(top)) {
		/* Only some CPUs record whether that signal was a fault. */
		incident->cause = target->arch->fault.trap_at ? CAUSE_REQUESTED
							      : CAUSE_FAULT;
		incident->in_handler = true;
		incident->first_signal = 0;
		origin.first = top.end + 1;
	} else if (origin.end < end) {
		incident->under_handler = true;
		incident->handler_called_runtime =
			find_frame(origin, is_runtime_api);
	}
	cut_above(trace, origin.first);
}

static bool is_terminating(const struct stack *stack)
{
	return stack_is_in(stack, "_ZSt9terminatev") ||
	       stack_is_in(stack, "__cxa_throw") ||
	       stack_is_in(stack, "__cxa_rethrow") ||
	       stack_is_in(stack, "__gxx_personality_v0");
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
	array_each (scheduler, &snapshot->runtime.schedulers)
		if (scheduler->thread == thread &&
		    scheduler->current_is_unmapped)
			incident->unmapped = scheduler->current;
	if (incident->running
		    ? !backtrace_take(snapshot, incident->running, err)
		    : !snapshot_unwind_thread(snapshot, thread, trace))
		return error_no_memory(err);

	const struct signal_info *signal = &thread->signal;

	if (!is_debugger_signal(target, signal->number)) {
		bool sent = signal->sent && signal->sender != target->pid;

		incident->cause = sent || !is_crash(target, signal->number)
					  ? CAUSE_SENT
					  : CAUSE_FAULT;
		incident->signal = incident->first_signal = signal->number;
		incident->sender = sent ? signal->sender : 0;
		incident->has_address = signal->has_address;
		incident->address = signal->address;
	}
	if (incident->cause == CAUSE_FAULT && trace->frames.count)
		find_first(incident, target, trace,
			   signal->sent || signal->number == SIGNAL_ABRT);
	incident->stack = stack_intern(&snapshot->cache->stacks, trace);
	if (!incident->stack)
		return error_no_memory(err);
	if (incident->cause != CAUSE_FAULT)
		return true;
	incident->where = user_frame_find(incident->stack);
	last_words_read(&incident->words, target, thread,
			is_terminating(incident->stack));
	return !target_is_sanitized(target) ||
	       asan_report_find(target, &incident->report, err);
}

void incident_fini(struct incident *incident)
{
	text_fini(&incident->report);
	last_words_fini(&incident->words);
}
