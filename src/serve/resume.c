/*
 * Running the target for the debugger, until a stop that it should see.
 *
 * To step a parked coroutine, we break where it will wake, and step from there.
 * If the debugger resumes only one coroutine, the others of its OS thread must
 * still run, so we step over their hits here.
 */
#include "serve/proxy.h"

#include <poll.h>
#include <signal.h>

struct action {
	int tid;
	int signal; /* it is passed once */
};

struct run {
	struct proxy *proxy;
	struct stub *stub;
	const struct stop *stop;

	/* What the debugger has asked for. */
	ARRAY(struct action) actions;
	bool resumes_all;
	struct served_thread *stepped;
	uint64_t range_start, range_end;
	struct served_thread *only; /* if it has resumed just one thread */

	uint64_t arrival; /* where the stepped one will wake; 0 once it runs */
};

enum outcome {
	OUTCOME_GO_ON,
	OUTCOME_LOOK_AGAIN, /* there is a new stop */
	OUTCOME_REPORTED,
};

static void run_fini(struct run *run)
{
	array_fini(&run->actions);
}

static bool take_action(struct run *run, const char **at)
{
	struct proxy *proxy = run->proxy;
	char kind = *(*at)++;
	bool steps = kind == 's' || kind == 'S' || kind == 'r';
	uint64_t signal = 0;
	uint64_t start = 0;
	uint64_t end = 0;
	uint64_t id = 0;

	if (!kind || !strchr("cCsSr", kind) ||
	    ((kind == 'C' || kind == 'S') &&
	     (!packet_take_number(at, &signal) || signal >= REMOTE_SIGNALS)) ||
	    (kind == 'r' &&
	     !(packet_take_number(at, &start) && packet_take(at, ",") &&
	       packet_take_number(at, &end))) ||
	    (packet_take(at, ":") && !packet_take_thread(at, NULL, &id)))
		return false;
	run->resumes_all |= !id;

	struct served_thread *thread = thread_table_find(
		&proxy->threads, id
					 ?: steps
					    ? proxy->to_step ?: proxy->stopped
					    : proxy->stopped);

	/* GDB may still name a coroutine that has exited. */
	if (!thread || (!id && !steps && !signal)) {
		run->resumes_all = true;
		return true;
	}
	if (steps && !run->stepped) {
		run->stepped = thread;
		run->range_start = start;
		run->range_end = end;
	}
	run->only = run->actions.count ? NULL : thread;
	return array_add(&run->actions,
			 (struct action){ thread->tid, (int)signal });
}

static bool parse(struct run *run, const char *at)
{
	while (packet_take(&at, ";"))
		if (!take_action(run, &at))
			return false;
	if (run->resumes_all ||
	    (run->only &&
	     (!run->only->address || (run->only->has_ended && !run->stepped))))
		run->only = NULL;
	return !*at && (run->resumes_all || run->actions.count);
}

/*
 * Each exit costs two stops, so look for them only while the user has a stake.
 */
static void watch_exits(struct run *run)
{
	struct proxy *proxy = run->proxy;
	bool is_needed = run->only || run->stepped;

	stub_each_breakpoint (each, run->stub)
		is_needed =
			is_needed ||
			((each->users & USER_DEBUGGER) &&
			 !live_view_is_in_loader(&proxy->view, each->address));

	const uint64_t places[] = { proxy->view.exit_pc, proxy->view.free_pc };

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		uint64_t *watched = &proxy->watched_exits[i];
		uint64_t wanted = is_needed ? places[i] : 0;

		if (*watched == wanted)
			continue;
		stub_break_at(run->stub, *watched, USER_EXITS, false);
		*watched = stub_break_at(run->stub, wanted, USER_EXITS, true)
				   ? wanted
				   : 0;
	}
	proxy->threads.missed_exits |= !proxy->watched_exits[1];
}

/*
 * gdbserver's own interrupt works only if the target leads its process group.
 */
static void send_stop_if_wanted(struct run *run)
{
	struct undo_log *log = run->stub->guardian.log;

	if (run->proxy->wants_interrupt && !log->has_sent_stop) {
		log->has_sent_stop = true;
		kill(run->stub->pid, SIGSTOP);
	}
}

/* If the debugger goes, the stop is an exit, and the guardian takes over. */
static void run_until_stop(struct run *run, const struct text *request)
{
	struct channel *debugger = &run->proxy->debugger;
	struct channel *stub = &run->stub->channel;
	struct pollfd inputs[] = { { .fd = debugger->in, .events = POLLIN },
				   { .fd = stub->in, .events = POLLIN } };

	stub_resume(run->stub, request);
	live_view_note_change(&run->proxy->view);
	while (!channel_next(stub) && !stub->is_closed) {
		for (enum packet_event event; (event = channel_next(debugger));)
			run->proxy->wants_interrupt |=
				event == PACKET_INTERRUPT;
		if (debugger->is_closed) {
			run->stub->stop.reason = REASON_EXIT;
			return;
		}
		send_stop_if_wanted(run);
		if (poll(inputs, COUNT_OF(inputs), -1) <= 0)
			continue;
		if (inputs[0].revents)
			channel_fill(debugger);
		if (inputs[1].revents)
			channel_fill(stub);
	}
	stub_read_stop(run->stub);
}

/* Resume only the OS thread that has stopped, with ACTION `s` or `c`. */
static void run_alone(struct run *run, char action)
{
	AUTO_TEXT struct text request = { 0 };

	text_printf(&request, "vCont;%c:p%x.%x", action, run->stub->pid,
		    run->stop->tid);
	run_until_stop(run, &request);
}

static void write_action(const struct run *run, const struct action *action,
			 struct text *out)
{
	bool steps = run->stepped && !run->arrival &&
		     run->stepped->tid == action->tid;

	if (action->signal)
		text_printf(out, ";%c%02x", steps ? 'S' : 'C', action->signal);
	else if (steps && run->range_end)
		text_printf(out, ";r%" PRIx64 ",%" PRIx64, run->range_start,
			    run->range_end);
	else
		text_add(out, steps ? ";s" : ";c");
	text_printf(out, ":p%x.%x", run->stub->pid, action->tid);
}

/*
 * gdbserver takes the first action for each OS thread, so signals come first.
 */
static void run_as_asked(struct run *run)
{
	AUTO_TEXT struct text request = { 0 };
	struct map named = { 0 };

	text_add(&request, "vCont");
	for (int pass = 0; pass < 2; pass++)
		array_each (action, &run->actions) {
			if ((pass || action->signal) &&
			    !map_get(&named, action->tid) &&
			    map_put(&named, action->tid, run))
				write_action(run, action, &request);
			action->signal = 0;
		}
	map_fini(&named, NULL);
	if (run->resumes_all || request.length > run->stub->packet_size) {
		if (request.length > run->stub->packet_size)
			request.length =
				strchr(request.data +
					       run->stub->packet_size / 2,
				       ';') -
				request.data;
		text_add(&request, ";c");
	}
	run_until_stop(run, &request);
}

void resume_report(struct proxy *proxy, const struct served_thread *thread,
		   int signal, bool with_reason)
{
	const struct stop *stop = &proxy->stub.stop;
	struct text *out = &proxy->stop_reply;

	text_clear(out);
	text_printf(out, "T%02x%s", signal,
		    with_reason ? text_string(&stop->details) : "");
	if (thread->tid == stop->tid &&
	    !thread_is_parked(&proxy->threads, thread))
		text_add(out, text_string(&stop->expedited));
	thread_write_fields(proxy, thread, out);
	proxy->selected = proxy->stopped = thread->id;
}

static enum outcome report(struct run *run, const struct served_thread *thread,
			   int signal, bool with_reason)
{
	resume_report(run->proxy, thread, signal, with_reason);
	return OUTCOME_REPORTED;
}

static enum outcome report_exit(struct run *run, struct served_thread *thread)
{
	proxy_say(run->proxy, thread->has_ended
				      ? "The coroutine has exited.\n"
				      : "The coroutine is exiting.\n");
	thread->exit_was_told = true;
	return report(run, thread, 0, false);
}

static void send_breakpoints(struct run *run,
			     bool (*includes)(const struct stub_breakpoint *,
					      uint64_t),
			     uint64_t pc, bool are_in)
{
	stub_each_breakpoint (each, run->stub)
		if (!includes || includes(each, pc))
			stub_send_breakpoint(run->stub, each, are_in);
}

static bool is_at(const struct stub_breakpoint *breakpoint, uint64_t pc)
{
	return breakpoint->type <= BREAKPOINT_HARDWARE &&
	       breakpoint->address == pc;
}

static bool is_watchpoint(const struct stub_breakpoint *breakpoint, uint64_t pc)
{
	(void)pc;
	return breakpoint->type > BREAKPOINT_HARDWARE;
}

static bool is_plain_trap(const struct stop *stop)
{
	return stop->reason == REASON_SIGNAL && stop->signal == REMOTE_SIGTRAP;
}

static bool is_stepping(const struct run *run)
{
	return run->stepped && !run->arrival &&
	       run->stepped->tid == run->stop->tid;
}

/* Get past a hit that the debugger is not to see. */
static enum outcome step_over(struct run *run)
{
	__auto_type includes =
		run->stop->reason == REASON_WATCHPOINT ? is_watchpoint : is_at;
	uint64_t pc = run->stop->regs.value[REG_PC];

	send_breakpoints(run, includes, pc, false);
	run_alone(run, 's');
	if (run->stop->reason == REASON_EXIT)
		return OUTCOME_LOOK_AGAIN;
	send_breakpoints(run, includes, pc, true);
	return is_plain_trap(run->stop) && !is_stepping(run)
		       ? OUTCOME_GO_ON
		       : OUTCOME_LOOK_AGAIN;
}

/* The child goes free. After vfork it shares our breakpoints until it execs. */
static enum outcome release_child(struct run *run)
{
	struct stub *stub = run->stub;
	bool shares_memory = run->stop->reason == REASON_VFORK;

	if (shares_memory)
		send_breakpoints(run, NULL, 0, false);
	stub_ask(stub, "Hgp%" PRIx64 ".0", run->stop->child);
	for (size_t i = 0; i < stub->guardian.log->count; i++)
		stub_send_breakpoint(stub, &stub->guardian.log->breakpoints[i],
				     false);
	stub_ask(stub, "D;%" PRIx64, run->stop->child);
	stub->selected = 0;
	stub_select(stub, run->stop->tid);
	if (!shares_memory)
		return OUTCOME_GO_ON;
	run_alone(run, 'c');
	if (run->stop->reason != REASON_EXIT)
		send_breakpoints(run, NULL, 0, true);
	return OUTCOME_LOOK_AGAIN;
}

static enum outcome follow_exec(struct run *run)
{
	struct proxy *proxy = run->proxy;

	run->arrival = 0;
	memset(proxy->watched_exits, 0, sizeof(proxy->watched_exits));
	thread_table_clear(&proxy->threads);
	live_view_open(&proxy->view, IGNORE_ERROR);

	const struct served_thread *thread =
		thread_table_get(&proxy->threads, run->stop->tid, 0);

	if (!thread)
		return OUTCOME_GO_ON;
	resume_report(proxy, thread, REMOTE_SIGTRAP, proxy->takes_exec);
	text_add(&proxy->stop_reply, proxy->takes_exec ? "" : "reason:exec;");
	return OUTCOME_REPORTED;
}

/*
 * `finish`, `next` and `advance` break where a frame of the coroutine returns.
 */
static bool awaits_return(struct run *run)
{
	struct live_view *view = &run->proxy->view;
	const struct text *digits = stub_registers(run->stub, run->stop->tid);
	CLEANUP(trace_fini) struct trace trace = { 0 };
	unsigned users = stub_users_at(run->stub, live_view_last_return(view));

	if (digits &&
	    snapshot_unwind_thread(
		    &view->snapshot,
		    &(struct os_thread){
			    .regs = registers_parse(run->stub->arch, digits) },
		    &trace))
		for (size_t i = 1; i < trace.frames.count; i++)
			users |= stub_users_at(run->stub,
					       trace.frames.items[i].site->pc);
	return users & USER_DEBUGGER;
}

static enum outcome on_breakpoint(struct run *run, struct served_thread *who)
{
	struct proxy *proxy = run->proxy;
	uint64_t pc = run->stop->regs.value[REG_PC];
	unsigned users = stub_users_at(run->stub, pc);
	bool is_followed = who == run->only || who == run->stepped;

	proxy->view.files_changed |= live_view_is_in_loader(&proxy->view, pc);
	if (pc == proxy->watched_exits[1] && who->base) {
		who->has_ended = true;
		proxy->threads.last_ended = who->id;
	}
	if (pc == run->arrival && who == run->stepped) {
		stub_break_at(run->stub, pc, USER_ARRIVAL, false);
		run->arrival = 0;
		if (users == USER_ARRIVAL)
			return OUTCOME_GO_ON;
	}
	if ((!users || (users & USER_DEBUGGER)) &&
	    (!run->only || who == run->only))
		return report(run, who, REMOTE_SIGTRAP, true);
	if (pc == proxy->watched_exits[0] && !who->exit_was_told &&
	    (is_followed || (who->id == proxy->focus && awaits_return(run))))
		return report_exit(run, who);
	if (pc == proxy->watched_exits[1] && who == run->only && !run->stepped)
		return report_exit(run, who);

	/* The program itself has a trap here, so we cannot step over it. */
	return users ? step_over(run)
		     : report(run, run->stepped ?: who, REMOTE_SIGTRAP, false);
}

/*
 * Half of the registers are the next coroutine's inside the switch, so finish
 * it.
 */
static enum outcome on_step(struct run *run)
{
	struct proxy *proxy = run->proxy;

	if (live_view_is_in(&proxy->view, run->stop->regs.value[REG_PC],
			    FUNCTION_SWITCH)) {
		run_alone(run, 's');
		return OUTCOME_LOOK_AGAIN;
	}
	if (run->stepped->has_ended &&
	    thread_is_parked(&proxy->threads, run->stepped))
		return report_exit(run, run->stepped);
	return report(run, run->stepped, REMOTE_SIGTRAP, false);
}

/* GDB aborts if another thread answers for one that it steps alone. */
static enum outcome on_signal(struct run *run, const struct served_thread *who)
{
	struct proxy *proxy = run->proxy;
	struct undo_log *log = run->stub->guardian.log;
	const struct served_thread *shown =
		run->only && run->stepped ? run->only : who;
	AUTO_TEXT struct text line = { 0 };

	if (run->stop->signal == REMOTE_SIGSTOP && log->has_sent_stop) {
		log->has_sent_stop = false;
		if (!proxy->wants_interrupt)
			return OUTCOME_GO_ON;
		proxy->wants_interrupt = false;
		return report(run, shown, REMOTE_SIGINT, false);
	}
	if (shown != who && run->stop->signal >= REMOTE_SIGILL &&
	    run->stop->signal <= REMOTE_SIGSYS) {
		text_add(&line,
			 "This signal came while another coroutine ran: ");
		thread_write_who(proxy, who, &line);
		text_add(&line, "\n");
		proxy_say(proxy, text_string(&line));
	}
	return report(run, shown, run->stop->signal, false);
}

static enum outcome on_stop(struct run *run)
{
	struct proxy *proxy = run->proxy;

	switch (run->stop->reason) {
	case REASON_EXIT:
		text_clear(&proxy->stop_reply);
		text_add_bytes(&proxy->stop_reply,
			       text_string(&run->stop->details),
			       strcspn(text_string(&run->stop->details),
				       proxy->takes_pids ? "" : ";"));
		proxy->is_done = true;
		return OUTCOME_REPORTED;
	case REASON_FORK:
	case REASON_VFORK:
		return release_child(run);
	case REASON_VFORK_DONE:
		return OUTCOME_GO_ON;
	case REASON_EXEC:
		return follow_exec(run);
	default:
		break;
	}
	if (is_plain_trap(run->stop) && is_stepping(run))
		return on_step(run);

	struct served_thread *who =
		thread_table_running(&proxy->threads, run->stop->tid);

	if (!who)
		return OUTCOME_GO_ON;
	if (run->stop->reason == REASON_SIGNAL)
		return on_signal(run, who);
	if (run->stop->reason == REASON_BREAKPOINT)
		return on_breakpoint(run, who);
	if (!run->only || who == run->only)
		return report(run, who, REMOTE_SIGTRAP, true);
	return run->stop->reason == REASON_WATCHPOINT ? step_over(run)
						      : OUTCOME_GO_ON;
}

static bool await_arrival(struct run *run)
{
	struct saved_registers saved;

	if (!live_view_saved_registers(&run->proxy->view, run->stepped->address,
				       &saved) ||
	    !stub_break_at(run->stub, saved.regs.value[REG_PC], USER_ARRIVAL,
			   true))
		return false;
	run->arrival = saved.regs.value[REG_PC];
	return true;
}

bool answer_resume(struct proxy *proxy, const char *actions)
{
	CLEANUP(run_fini)
	struct run run = { .proxy = proxy,
			   .stub = &proxy->stub,
			   .stop = &proxy->stub.stop };
	enum outcome outcome = OUTCOME_GO_ON;

	if (!parse(&run, actions))
		return false;
	if (proxy->user_has_looked)
		proxy->focus = run.stepped && !run.only ? run.stepped->id
							: proxy->selected;
	proxy->user_has_looked = false;
	if (run.stepped && thread_is_parked(&proxy->threads, run.stepped) &&
	    (run.stepped->has_ended || !await_arrival(&run))) {
		run.stepped->has_ended = true;
		outcome = report_exit(&run, run.stepped);
	}
	watch_exits(&run);
	if (run.resumes_all || !run.stepped)
		stub_update_signals(&proxy->stub);
	while (outcome != OUTCOME_REPORTED) {
		if (outcome == OUTCOME_GO_ON)
			run_as_asked(&run);
		outcome = on_stop(&run);
	}
	if (!proxy->is_done)
		stub_break_at(&proxy->stub, run.arrival, USER_ARRIVAL, false);
	text_add(&proxy->reply, text_string(&proxy->stop_reply));
	return true;
}
