#include "perf/window/session.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "inferior/live/proc_status.h"
#include "perf/inject/inject.h"
#include "perf/inject/seccomp.h"
#include "perf/resume/pid_namespace.h"
#include "perf/resume/quit_signals.h"
#include "perf/window/agent_requests.h"
#include "perf/window/find_agent.h"
#include "perf/window/planner.h"

/* The helper ends its own window. The timer is only in case the helper dies. */
static const uint64_t GRACE_NS = SECOND;

/* The collector of `pmu_stat start`, when it has to count from outside. */
static struct {
	struct outside outside;
	struct error why;
} background;

static bool is_live(const struct session *session)
{
	return session->before.target &&
	       session->before.target->kind == TARGET_PROCESS;
}

static bool note_threads(struct session *session, struct error *err)
{
	return !is_live(session) ||
	       pid_namespace_map_threads(&session->our_ids,
					 session->before.target->pid, err);
}

bool session_init(struct session *session, bool needs_target, struct error *err)
{
	if (!view_init(&session->before, session->attach, session->known,
		       session->before_detail, session->warnings, err))
		return !needs_target && err->kind != ERROR_INTERRUPTED;
	anchor_find(session->before.target, &session->anchor);
	return note_threads(session, err);
}

void session_release(struct session *session)
{
	bool was_interrupted = interrupt_pending;

	interrupt_pending = false;
	if (session->owns_collector && !session->outside &&
	    (!session_read(session, REQUEST_STOP, IGNORE_ERROR) ||
	     !session_refresh_view(session, IGNORE_ERROR)))
		session->owns_collector = false;
	if (session->owns_collector)
		session_remove(session);
	runner_end(&session->runner);
	interrupt_pending = was_interrupted;
}

void session_fini(struct session *session)
{
	session_release(session);
	view_fini(&session->after);
	view_fini(&session->before);
	free(session->table);
	map_fini(&session->our_ids, NULL);
	quit_allow();
}

/* Only a debugger has the program stopped. */
static bool take_control(struct session *session, struct error *err)
{
	if (!session->control || !is_live(session) || session->runner.control)
		return true;
	quit_defer();
	return runner_begin(&session->runner, session->control,
			    session->before.target, err);
}

static bool has_helper(const struct session *session)
{
	return is_live(session) &&
	       helper_is_alive(session->before.target, session->anchor.table);
}

bool session_is_counting(const struct session *session)
{
	return background.outside.table || has_helper(session);
}

bool session_adopt(struct session *session)
{
	const struct target *target = session->before.target;

	if (background.outside.table &&
	    (!target ||
	     (is_live(session) && target->pid == background.outside.plan.pid) ||
	     !session->anchor.table)) {
		session->outside = &background.outside;
		session->why_outside = background.why;
	}
	if (session->outside && target &&
	    (!is_live(session) || target->pid != background.outside.plan.pid)) {
		view_fini(&session->before);
		error_set(
			&session->before.why_not,
			"the counts are of process %d, which is not the target",
			background.outside.plan.pid);
	}
	return session->outside || session->anchor.table;
}

static bool copy_table(struct session *session, struct error *err)
{
	struct table *table =
		session->outside
			? outside_copy_table(session->outside, err)
			: anchor_copy_table(session->before.target,
					    session->anchor.table, err);

	if (!table)
		return false;
	free(session->table);
	session->table = table;
	if (session->outside)
		return true;
	if (!note_threads(session, err))
		return false;
	pid_namespace_to_ours(&session->our_ids, table);
	return true;
}

static bool ask(struct session *session, enum table_request request,
		struct error *err)
{
	if (session->outside)
		outside_ask(session->outside, request);
	return session->outside || !has_helper(session) ||
	       (take_control(session, err) &&
		helper_ask(&session->runner, session->before.target,
			   &session->anchor, request, err));
}

/* On failure, ERR is the reason why we count from outside. */
static bool start_agent(struct session *session, const struct plan *plan,
			struct error *err)
{
	struct view *view = &session->before;

	if (!session->runner.control)
		return error_set(err, "only GDB loads the agent");
	if (!view->snapshot)
		return error_set(err, "no coroutine gives a safe point");
	if (has_helper(session))
		return error_set(err, "the agent is already counting");
	if (plan->duration_ns && inject_lacks_privileges(view->target))
		return error_set(
			err, "the program has fewer perf privileges than GDB");
	if (!inject_load(&session->runner, view->snapshot, plan,
			 &session->anchor, err))
		return false;
	session->owns_collector = true;
	if (helper_ask(&session->runner, view->target, &session->anchor,
		       REQUEST_START, err) &&
	    copy_table(session, err) && planner_check(session->table, err))
		return true;

	if (ask(session, REQUEST_STOP, IGNORE_ERROR))
		session_remove(session);
	return false;
}

bool session_prepare(struct session *session, struct error *err)
{
	if (session->before.target && !is_live(session))
		return error_set(err, "events can be counted only in a live "
				      "process on this machine");
	return (!session->control || !is_live(session) ||
		runner_may_run(session->before.target, err)) &&
	       take_control(session, err);
}

bool session_start(struct session *session, const struct plan *plan,
		   struct outside *outside, const char *why, struct error *err)
{
	struct runner *runner = &session->runner;

	if (!session_prepare(session, err))
		return false;
	if (why)
		error_set(&session->why_outside, "%s", why);
	else if (start_agent(session, plan, &session->why_outside))
		return !runner->interrupted || error_interrupted(err);
	if (runner->interrupted)
		return error_interrupted(err);
	if (runner->kept_tid || runner->exited)
		return error_set(err, "%s", session->why_outside.text);

	if (!seccomp_check_self(err))
		return false;

	session->outside = plan->duration_ns ? outside : &background.outside;
	session->owns_collector = true;
	return outside_start(session->outside, plan, err) &&
	       copy_table(session, err) && planner_check(session->table, err);
}

void session_leave_running(struct session *session)
{
	if (session->outside)
		background.why = session->why_outside;
	session->owns_collector = false;
}

struct window {
	struct session *session;
	struct progress progress;
	uint64_t duration_ns;
};

/* The helper's clock decides, since it started a little after ours. */
static bool has_expired(const struct session *session)
{
	struct table header;

	return !anchor_read_header(session->before.target,
				   session->anchor.table, &header,
				   IGNORE_ERROR) ||
	       header.state != TABLE_COUNTING;
}

/* Copy the agent's table often: it is lost if the program exits. */
static bool tick(void *context)
{
	struct window *window = context;
	uint64_t elapsed = clock_now() - window->progress.started;

	progress_show(&window->progress, elapsed, window->duration_ns);
	if (quit_is_pending())
		return true;
	if (window->session->outside)
		return window->session->outside->table->flags &
		       TABLE_AUX_STOPPED;
	if (elapsed >= window->duration_ns)
		return has_expired(window->session);
	copy_table(window->session, IGNORE_ERROR);
	return false;
}

/* The first thread may end long before the others. */
static bool has_threads(const struct target *target)
{
	array_each (thread, &target->threads)
		if (proc_status_state(thread->tid))
			return true;
	return false;
}

static void sleep_through(struct window *window)
{
	struct session *session = window->session;
	uint64_t end = window->progress.started + window->duration_ns;

	for (int left; (left = clock_timeout(clock_now(), end));) {
		usleep(1000 * (left < 100 ? left : 100));
		if (tick(window))
			break;
		session->runner.interrupted = interrupt_pending;
		session->runner.exited = is_live(session) &&
					 !has_threads(session->before.target);
		if (session->runner.interrupted || session->runner.exited)
			break;
	}
	interrupt_pending = false;
}

bool session_run(struct session *session, uint64_t duration_ns,
		 const char *verb, struct error *err)
{
	struct runner *runner = &session->runner;
	struct window window = { session, progress_start(verb), duration_ns };
	struct stop_timer timer = {
		.after_ns = duration_ns + (session->outside ? 0 : GRACE_NS),
		.tick = tick,
		.context = &window,
		.hurry_ns = duration_ns,
	};
	bool ok = true;

	runner->stop = STOP_TIME;
	if (!runner->control)
		sleep_through(&window);
	else if (!runner->job_stopped && !quit_is_pending())
		ok = runner_run(runner, 0, timer, err);
	progress_fini(&window.progress);
	if (!ok)
		return false;

	if (runner->control)
		runner_show_stop(runner);
	if (quit_is_pending() && !session->outside && !runner->exited) {
		session_leave_running(session);
		return error_set(err, "GDB was told to quit; the helper counts "
				      "to the end of the window, and `pmu_stat "
				      "stop` then gives the answer");
	}
	if (runner_why_early(runner))
		warnings_add(session->warnings, "the window ended early: %s",
			     runner_why_early(runner));
	return true;
}

bool session_read(struct session *session, enum table_request request,
		  struct error *err)
{
	if (!ask(session, request, err))
		return false;
	if (copy_table(session, err))
		return planner_check(session->table, err);
	if (!session->table || session->outside)
		return false;
	session->lost_program = true;
	warnings_add_damage(
		session->warnings,
		"the program exited, and its agent with it, so the counts may "
		"lack the last 0.2 s");
	return true;
}

bool session_refresh_view(struct session *session, struct error *err)
{
	const struct target *before = session->before.target;

	view_fini(&session->after);
	session->lost_program |= session->runner.exited;
	if (!before || session->lost_program)
		return true;
	if (!view_init(&session->after, session->attach, session->known,
		       session->after_detail, session->warnings, err))
		return false;
	if (session->after.target->entry == before->entry &&
	    session->after.target->vdso == before->vdso)
		return true;
	view_fini(&session->after);
	session->lost_program = true;
	warnings_add(session->warnings,
		     "the process has started another program");
	return true;
}

static bool unload(struct session *session, struct error *err)
{
	struct view *view = session_view(session);

	if (!session->control || !view->snapshot)
		return error_set(err, "unloading needs GDB and a coroutine");
	if (session->runner.kept_tid)
		return error_set(err, "the program must stay where it stopped");
	return runner_may_run(view->target, err) &&
	       take_control(session, err) &&
	       inject_unload(&session->runner, view->snapshot, &session->anchor,
			     err);
}

void session_remove(struct session *session)
{
	struct error why;

	session->owns_collector = false;
	if (session->outside)
		outside_fini(session->outside);
	else if (!is_live(session) || session->lost_program)
		return;
	else if (unload(session, &why))
		session->anchor = (struct table_anchor){ 0 };
	else if (!session->runner.exited)
		warnings_add(session->warnings,
			     "the helper thread has ended, but its library and "
			     "table stay until `pmu_stat stop`: %s",
			     why.text);
}
