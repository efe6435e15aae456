#include "command/describe.h"

#include "command/frames.h"
#include "coro/backtrace.h"

#include <inttypes.h>

enum {
	FDS_SHOWN_MAX = 8
};

const char *describe_start(struct snapshot *snapshot, const struct coro *coro)
{
	struct site *site =
		coro->start ? site_get(&snapshot->sites, coro->start, true)
			    : NULL;
	const struct source_places *places = site ? site_places(site) : NULL;

	return places ? array_last(&places->list)->function : NULL;
}

/* A scheduler whose memory is missing has no clock. */
static bool has_time_left(const struct snapshot *snapshot,
			  const struct coro *coro)
{
	return coro->has_timeout && snapshot_scheduler(snapshot, coro)->clock;
}

/* By the scheduler's last reading of its clock, so it can only be less now. */
static int64_t time_left(const struct snapshot *snapshot,
			 const struct coro *coro)
{
	return (int64_t)(coro->due - snapshot_scheduler(snapshot, coro)->clock);
}

/* Rounded up, in the largest unit that leaves at least two of it. */
static void write_duration(uint64_t microseconds, struct text *out)
{
	static const struct {
		uint64_t size;
		const char *name;
	} units[] = {
		{ 3600000000, "h" }, { 60000000, "m" }, { 1000000, "s" },
		{ 1000, "ms" },	     { 1, "us" },
	};
	size_t i = 0;

	while (units[i].size > 1 && microseconds < 2 * units[i].size)
		i++;
	text_add_decimal(out,
			 (microseconds + units[i].size - 1) / units[i].size);
	text_add(out, units[i].name);
}

static void write_fds(const struct snapshot *snapshot, const struct coro *coro,
		      struct text *out)
{
	text_add(out, coro->fd_count == 1 ? " on fd" : " on fds");
	for (size_t i = 0; i < coro->fd_count && i < FDS_SHOWN_MAX; i++) {
		int64_t fd = snapshot->fds.items[coro->first_fd + i];

		text_add(out, fd < 0 ? " -" : " ");
		text_add_decimal(out, fd < 0 ? -fd : fd);
	}
	if (coro->fd_count > FDS_SHOWN_MAX)
		text_printf(out, " and %" PRIu32 " more",
			    coro->fd_count - FDS_SHOWN_MAX);
}

static void write_address(const char *label, uint64_t address, struct text *out)
{
	if (!address)
		return;
	text_add(out, label);
	text_add_hex(out, address);
}

void describe_state(const struct snapshot *snapshot, const struct coro *coro,
		    struct text *out)
{
	const char *state = coro_state_name(coro->state);

	text_add(out, state ? state : "unknown state");
	if (coro->fd_count) {
		write_fds(snapshot, coro, out);
	} else if (coro->state == CORO_LOCK_WAIT) {
		write_address(" on mutex ", coro->wait_object, out);
		write_address(" held by ", coro->wait_owner, out);
	} else if (coro->wait_owner) {
		write_address(" to join ", coro->wait_owner, out);
	} else {
		write_address(" on condition ", coro->wait_object, out);
	}

	if (has_time_left(snapshot, coro) && time_left(snapshot, coro) <= 0) {
		text_add(out, ", timeout due");
	} else if (has_time_left(snapshot, coro)) {
		text_add(out, ", timeout within ");
		write_duration(time_left(snapshot, coro), out);
	}
}

void describe_unstarted(struct snapshot *snapshot, const struct coro *coro,
			struct text *out)
{
	const char *start = describe_start(snapshot, coro);

	text_add(out, "not started: it never ran, and will call ");
	if (start)
		text_add_printable(out, start);
	else
		text_add_hex(out, coro->start);
}

static void emit_wait(const struct snapshot *snapshot, const struct coro *coro,
		      struct emitter *to)
{
	emit_object(to, "wait");
	if (coro->state == CORO_IO_WAIT && !coro->fds_known) {
		emit(to, "fds", EMIT_NULL, 0);
	} else {
		emit_array(to, "fds");
		for (size_t i = 0; i < coro->fd_count; i++)
			emit(to, NULL, EMIT_INTEGER,
			     snapshot->fds.items[coro->first_fd + i]);
		emit_end(to);
	}
	emit_known(to, "owner", EMIT_ADDRESS, coro->wait_owner);
	emit_known(to, "object", EMIT_ADDRESS, coro->wait_object);
	emit(to, "timeout_us",
	     has_time_left(snapshot, coro) ? EMIT_INTEGER : EMIT_NULL,
	     time_left(snapshot, coro));
	emit_end(to);
}

void describe_emit(struct snapshot *snapshot, const struct coro *coro,
		   struct emitter *to)
{
	const struct os_thread *thread =
		snapshot_scheduler(snapshot, coro)->thread;
	AUTO_TEXT struct text damage = { 0 };
	bool damaged = backtrace_describe_damage(coro, &damage);

	emit(to, "id", EMIT_INTEGER, snapshot_id(snapshot, coro));
	emit(to, "address", EMIT_ADDRESS, coro->address);
	emit_known(to, "tid", EMIT_INTEGER, thread ? thread->tid : 0);
	emit_string(to, "kind", coro_kind_name(coro->kind));
	emit_string(to, "state", coro_state_name(coro->state));
	emit(to, "started", EMIT_BOOL, !coro->unstarted);
	emit_string(to, "start", describe_start(snapshot, coro));
	emit_known(to, "start_address", EMIT_ADDRESS, coro->start);
	emit(to, "arg", coro->kind == CORO_MAIN ? EMIT_NULL : EMIT_ADDRESS,
	     coro->arg);
	emit_string(to, "name", NULL); /* State Threads gives them none */
	emit_wait(snapshot, coro, to);
	emit_object(to, "stack");
	emit_known(to, "size", EMIT_INTEGER, coro->stack_size);
	emit_known(to, "used", EMIT_INTEGER, coro->stack_used);
	emit_end(to);
	emit_string(to, "error", damaged ? text_string(&damage) : NULL);
}
