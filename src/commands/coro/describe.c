#include "commands/coro/describe.h"

#include "commands/coro/frames.h"
#include "commands/coro/user_frame.h"
#include "coro/backtrace.h"
#include "output/style.h"

#include <inttypes.h>
#include <poll.h>

enum {
	FDS_SHOWN_MAX = 8
};

static const struct {
	unsigned bit;
	const char *name;
} poll_events[] = { { POLLIN, "read" },
		    { POLLOUT, "write" },
		    { POLLPRI, "urgent" } };

const char *describe_start(struct snapshot *snapshot, const struct coro *coro)
{
	struct site *site =
		coro->start ? snapshot_site(snapshot, coro->start, true) : NULL;
	const struct source_places *places = site ? site_places(site) : NULL;

	return places ? array_last(&places->list)->function : NULL;
}

static void write_polled(struct request *request, const struct polled *polled,
			 struct text *out)
{
	const char *separator = " (";
	struct descriptor descriptor;

	text_add(out, polled->fd < 0 ? " -" : " ");
	text_add_decimal(out, llabs(polled->fd));
	for (size_t i = 0; i < COUNT_OF(poll_events); i++)
		if (polled->events & poll_events[i].bit) {
			text_add(out, separator);
			text_add(out, poll_events[i].name);
			separator = "+";
		}
	if (descriptors_get(&request->descriptors, polled->fd, &descriptor)) {
		text_add(out, *separator == '+' ? ": " : separator);
		descriptor_write(&descriptor, out);
		separator = "+";
	}
	text_add(out, *separator == '+' ? ")" : "");
}

static void write_fds(struct request *request, const struct coro *coro,
		      struct text *out)
{
	const struct polled *polled =
		&request->snapshot.polled.items[coro->first_fd];

	text_add(out, coro->fd_count == 1 ? " on fd" : " on fds");
	for (size_t i = 0; i < coro->fd_count && i < FDS_SHOWN_MAX; i++)
		write_polled(request, &polled[i], out);
	if (coro->fd_count > FDS_SHOWN_MAX)
		text_printf(out, " and %" PRIu32 " more",
			    coro->fd_count - FDS_SHOWN_MAX);
}

static void write_address(const char *label, uint64_t address, struct text *out)
{
	if (!address)
		return;
	text_add(out, label);
	style_add_address(out, address);
}

/* By the scheduler's last reading of its clock, it can only be less now. */
static void write_timeout(const struct snapshot *snapshot,
			  const struct coro *coro, struct text *out)
{
	bool exact = snapshot_scheduler(snapshot, coro)->clock_at_stop;
	int64_t left;

	if (!snapshot_time_left(snapshot, coro, &left))
		return;
	if (left > 0)
		text_add(out, exact ? ", timeout in " : ", timeout within ");
	else
		text_add(out,
			 exact && left ? ", overdue by " : ", timeout due");
	if (left > 0 || (exact && left))
		text_add_duration(out,
				  left > 0 ? (uint64_t)left : -(uint64_t)left);
}

void describe_state(struct request *request, const struct coro *coro,
		    struct text *out)
{
	text_add(out, coro_state_name(coro->state) ?: "unknown state");
	if (coro->fd_count) {
		write_fds(request, coro, out);
	} else if (coro->state == CORO_LOCK_WAIT) {
		write_address(" on mutex ", coro->wait_object, out);
		write_address(" held by ", coro->wait_owner, out);
	} else if (coro->wait_owner) {
		write_address(" to join ", coro->wait_owner, out);
	} else {
		write_address(" on condition ", coro->wait_object, out);
	}
	write_timeout(&request->snapshot, coro, out);
}

static void write_part(const char *before, const char *text, const char *after,
		       struct text *out)
{
	if (!text)
		return;
	text_add(out, before);
	text_add_printable(out, text);
	text_add(out, after);
}

void describe_identity(struct identity who, struct text *out)
{
	if (who.name || who.handler_class || who.cid) {
		text_add(out, ",");
		write_part(" \"", who.name, "\"", out);
		write_part(" ", who.handler_class, "", out);
		write_part(" [", who.cid, "]", out);
	} else {
		write_part(", arg: ", who.arg_class, "", out);
	}
	if (!who.role && !who.stream && !who.ip)
		return;
	write_part(", ", who.role ?: "client", "", out);
	write_part(" ", who.stream, "", out);
	write_part(" from ", who.ip, "", out);
	if (who.ip && who.port)
		text_printf(out, strchr(who.ip, ':') ? " port %u" : ":%u",
			    who.port);
}

void describe_unstarted(struct snapshot *snapshot, const struct coro *coro,
			struct text *out)
{
	const char *start = describe_start(snapshot, coro);

	text_add(out, "not started: it never ran, and will call ");
	if (start)
		style_add(out, STYLE_FUNCTION, start);
	else
		text_add_hex(out, coro->start);
}

void describe_briefly(struct request *request, const struct coro *coro,
		      struct text *out)
{
	const char *start = identities_get(&request->identities, coro).name
				    ? NULL
				    : describe_start(&request->snapshot, coro);
	struct user_frame work = user_frame_find(coro->stack);

	text_printf(out, "coroutine %zu",
		    snapshot_id(&request->snapshot, coro));
	write_part(" (",
		   coro->kind == CORO_USER ? start : coro_kind_name(coro->kind),
		   ")", out);
	write_address(" at ", coro->address, out);
	describe_identity(identities_get(&request->identities, coro), out);
	text_add(out, ", ");
	describe_state(request, coro, out);
	if (work.site && coro->kind != CORO_IDLE &&
	    coro->state != CORO_ZOMBIE) {
		text_add(out, ", in ");
		frames_write_place(work.site, work.place, out);
	}
}

static void emit_polled(struct request *request, const struct polled *polled)
{
	struct emitter *to = request->emitter;
	struct descriptor descriptor;
	bool known =
		descriptors_get(&request->descriptors, polled->fd, &descriptor);
	const struct socket_info *socket = known ? descriptor.socket : NULL;

	emit_object(to, NULL);
	emit(to, "fd", EMIT_INTEGER, polled->fd);
	emit_array(to, "events");
	for (size_t i = 0; i < COUNT_OF(poll_events); i++)
		if (polled->events & poll_events[i].bit)
			emit_string(to, NULL, poll_events[i].name);
	emit_end(to);
	emit(to, "open", known ? EMIT_BOOL : EMIT_NULL,
	     known && !descriptor.closed);
	emit_string(to, "path",
		    known && !descriptor.closed ? descriptor.path : NULL);
	emit(to, "socket", socket ? EMIT_OBJECT : EMIT_NULL, 0);
	if (socket) {
		emit_string(to, "protocol", socket->protocol);
		emit_string(to, "local", socket->local);
		emit_string(to, "peer", *socket->peer ? socket->peer : NULL);
		emit_string(to, "state", socket->state);
		emit(to, "send_queue", EMIT_INTEGER, socket->send_queue);
		emit(to, "receive_queue", EMIT_INTEGER, socket->receive_queue);
		emit_end(to);
	}
	emit_end(to);
}

static void emit_wait(struct request *request, const struct coro *coro)
{
	const struct snapshot *snapshot = &request->snapshot;
	struct emitter *to = request->emitter;
	int64_t left = 0;
	bool timed = snapshot_time_left(snapshot, coro, &left);

	emit_object(to, "wait");
	if (coro->state == CORO_IO_WAIT && !coro->fds_known) {
		emit(to, "fds", EMIT_NULL, 0);
		emit(to, "polls", EMIT_NULL, 0);
	} else {
		emit_array(to, "fds");
		snapshot_each_polled (polled, snapshot, coro)
			emit(to, NULL, EMIT_INTEGER, polled->fd);
		emit_end(to);
		emit_array(to, "polls");
		snapshot_each_polled (polled, snapshot, coro)
			emit_polled(request, polled);
		emit_end(to);
	}
	emit_known(to, "owner", EMIT_ADDRESS, coro->wait_owner);
	emit_known(to, "object", EMIT_ADDRESS, coro->wait_object);
	emit(to, "timeout_us", timed ? EMIT_INTEGER : EMIT_NULL, left);
	emit_end(to);
}

void describe_emit_identity(struct identity who, struct emitter *to)
{
	bool is_client = who.ip || who.stream || who.role;

	emit_string(to, "arg_class", who.arg_class);
	emit_string(to, "name", who.name);
	emit_string(to, "cid", who.cid);
	emit_known(to, "handler", EMIT_ADDRESS, who.handler);
	emit_string(to, "handler_class", who.handler_class);
	emit(to, "client", is_client ? EMIT_OBJECT : EMIT_NULL, 0);
	if (!is_client)
		return;
	emit_string(to, "ip", who.ip);
	emit_known(to, "port", EMIT_INTEGER, who.port);
	emit_string(to, "vhost", who.vhost);
	emit_string(to, "stream", who.stream);
	emit_string(to, "role", who.role);
	emit_end(to);
}

void describe_emit_error(struct request *request, const struct coro *coro)
{
	AUTO_TEXT struct text damage = { 0 };

	if (backtrace_is_damaged(coro))
		backtrace_describe_damage(coro, &damage);
	emit_string(request->emitter, "error", damage.data);
	request->text->failed |= damage.failed;
}

void describe_emit(struct request *request, const struct coro *coro)
{
	struct snapshot *snapshot = &request->snapshot;
	struct emitter *to = request->emitter;
	const struct os_thread *thread =
		snapshot_scheduler(snapshot, coro)->thread;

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
	describe_emit_identity(identities_get(&request->identities, coro), to);
	emit_wait(request, coro);
	emit_object(to, "stack");
	emit_known(to, "size", EMIT_INTEGER, coro->stack_size);
	emit_known(to, "used", EMIT_INTEGER, coro->stack_used);
	emit_end(to);
	describe_emit_error(request, coro);
}
