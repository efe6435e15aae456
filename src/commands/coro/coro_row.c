#include "commands/coro/coro_row.h"

#include "commands/coro/describe.h"
#include "commands/coro/frames.h"
#include "coro/backtrace.h"

#include <poll.h>

enum { FDS_SHOWN_MAX = 8 };

static const struct {
	unsigned bit;
	const char *name;
} poll_events[] = { { POLLIN, "read" },
		    { POLLOUT, "write" },
		    { POLLPRI, "urgent" } };

/* Thousands of coroutines share a stack, so search each stack only once. */
struct user_frame coro_row_where(struct request *request,
				 const struct coro *coro)
{
	struct map *cache = &request->user_frames;
	const struct stack *stack = coro->stack;
	struct user_frame *known = map_get(cache, stack->number);

	if (!known &&
	    (known = map_put_new(cache, stack->number, sizeof(*known))))
		*known = user_frame_find(stack);
	return known ? *known : (struct user_frame){ 0 };
}

void coro_row_init(struct coro_row *row, struct request *request,
		   const struct coro *coro)
{
	struct snapshot *snapshot = &request->snapshot;
	const struct scheduler *scheduler = snapshot_scheduler(snapshot, coro);

	*row = (struct coro_row){
		.snapshot = snapshot,
		.coro = coro,
		.id = snapshot_id(snapshot, coro),
		.tid = scheduler->thread ? scheduler->thread->tid : 0,
		.where = coro_row_where(request, coro),
		.identity = identities_get(&request->identities, coro),
		.descriptors = &request->descriptors,
		.timeout_is_exact = scheduler->clock_at_stop,
	};
	if (coro->fd_count)
		row->polled = &snapshot->polled.items[coro->first_fd];
	row->has_timeout = snapshot_time_left(snapshot, coro, &row->timeout_us);
	backtrace_describe_damage(coro, &row->error);
}

void coro_row_fini(struct coro_row *row)
{
	text_fini(&row->error);
}

struct wait_age coro_row_age(const struct coro_row *row)
{
	struct wait_age age =
		wait_age_of(row->snapshot, row->descriptors, row->coro);

	return age.from || !row->observed_us
		       ? age
		       : (struct wait_age){ WAIT_AGE_OBSERVED, row->observed_us,
					    true };
}

static void write_polled(struct descriptors *descriptors,
			 const struct polled *polled, struct text *out)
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
	if (descriptors_get(descriptors, polled->fd, &descriptor)) {
		text_add(out, *separator == '+' ? ": " : separator);
		descriptor_write(&descriptor, out);
		separator = "+";
	}
	text_add(out, *separator == '+' ? ")" : "");
}

static void write_fds(const struct coro_row *row, struct text *out)
{
	size_t count = row->coro->fd_count;

	text_add(out, count == 1 ? " on fd" : " on fds");
	for (size_t i = 0; i < count && i < FDS_SHOWN_MAX; i++)
		write_polled(row->descriptors, &row->polled[i], out);
	if (count > FDS_SHOWN_MAX)
		text_printf(out, " and %zu more", count - FDS_SHOWN_MAX);
}

static void write_address(const char *label, uint64_t address, struct text *out)
{
	if (!address)
		return;
	text_add(out, label);
	style_add_address(out, address);
}

static void write_timeout(int64_t left_us, bool exact, struct text *out)
{
	if (left_us > 0) {
		text_add(out, exact ? ", timeout in " : ", timeout within ");
		text_add_duration(out, left_us);
	} else if (left_us < 0 && exact) {
		text_add(out, ", overdue by ");
		text_add_duration(out, -(uint64_t)left_us);
	} else {
		text_add(out, ", timeout due");
	}
}

static void write_age(struct wait_age age, struct text *out)
{
	if (!age.from)
		return;
	text_add(out, age.from == WAIT_AGE_SOCKET ? ", socket quiet for "
		      : age.is_minimum		  ? ", waited at least "
						  : ", waited ");
	text_add_elapsed(out, age.us);
}

void coro_row_write_state(const struct coro_row *row, struct text *out)
{
	const struct coro *coro = row->coro;

	text_add(out, describe_state(coro->state));
	if (coro->fd_count) {
		write_fds(row, out);
	} else if (coro->state == CORO_LOCK_WAIT) {
		write_address(" on mutex ", coro->wait_object, out);
		write_address(" held by ", coro->wait_owner, out);
	} else if (coro->wait_owner) {
		write_address(" to join ", coro->wait_owner, out);
	} else {
		write_address(" on condition ", coro->wait_object, out);
	}
	if (row->has_timeout)
		write_timeout(row->timeout_us, row->timeout_is_exact, out);
	write_age(coro_row_age(row), out);
}

void coro_row_mention(struct request *request, const struct coro *coro,
		      struct text *out)
{
	CLEANUP(coro_row_fini) struct coro_row row;
	const char *label = coro_kind_name(coro->kind);

	coro_row_init(&row, request, coro);
	if (coro->kind == CORO_USER)
		label = row.identity.name ? NULL
					  : describe_start(row.snapshot, coro);
	text_printf(out, "coroutine %zu", row.id);
	text_add_between(out, " (", label, ")");
	write_address(" at ", coro->address, out);
	describe_identity(row.identity, out);
	text_add(out, ", ");
	coro_row_write_state(&row, out);
	if (row.where.site && coro->kind != CORO_IDLE &&
	    coro->state != CORO_ZOMBIE) {
		text_add(out, ", in ");
		frames_write_place(row.where.site, row.where.place, out);
	}
}

static void emit_polled(struct descriptors *descriptors,
			const struct polled *polled, struct emitter *to)
{
	struct descriptor descriptor;
	bool known = descriptors_get(descriptors, polled->fd, &descriptor);
	const struct socket_info *socket = known ? descriptor.socket : NULL;

	emit_object(to, NULL);
	emit_integer(to, "fd", polled->fd);
	emit_array(to, "events");
	for (size_t i = 0; i < COUNT_OF(poll_events); i++)
		if (polled->events & poll_events[i].bit)
			emit_string(to, NULL, poll_events[i].name);
	emit_end(to);
	emit_bool_if(to, "open", known, known && !descriptor.closed);
	emit_string(to, "path",
		    known && !descriptor.closed ? descriptor.path : NULL);
	emit(to, "socket", socket ? EMIT_OBJECT : EMIT_NULL, 0);
	if (socket) {
		emit_string(to, "protocol", socket->protocol);
		emit_string(to, "local", socket->local);
		emit_string(to, "peer", *socket->peer ? socket->peer : NULL);
		emit_string(to, "state", socket->state);
		emit_integer(to, "send_queue", socket->send_queue);
		emit_integer(to, "receive_queue", socket->receive_queue);
		emit_end(to);
	}
	emit_end(to);
}

static void emit_wait(const struct coro_row *row, struct emitter *to)
{
	const struct coro *coro = row->coro;
	struct wait_age age = coro_row_age(row);

	emit_object(to, "wait");
	if (coro->state == CORO_IO_WAIT && !coro->fds_known) {
		emit_null(to, "fds");
		emit_null(to, "polls");
	} else {
		emit_array(to, "fds");
		for (size_t i = 0; i < coro->fd_count; i++)
			emit_integer(to, NULL, row->polled[i].fd);
		emit_end(to);
		emit_array(to, "polls");
		for (size_t i = 0; i < coro->fd_count; i++)
			emit_polled(row->descriptors, &row->polled[i], to);
		emit_end(to);
	}
	emit_known_address(to, "owner", coro->wait_owner);
	emit_known_address(to, "object", coro->wait_object);
	emit_integer_if(to, "timeout_us", row->has_timeout, row->timeout_us);
	emit_integer_if(to, "elapsed_us", age.from, age.us);
	emit_string(to, "elapsed_from", wait_evidence_name(age.from));
	emit_bool_if(to, "elapsed_at_least", age.from, age.is_minimum);
	emit_end(to);
}

/* The text names the caller by its symbol, so skip what is inlined into it. */
static void emit_caller(struct site *caller, struct emitter *to)
{
	const struct source_places *places =
		caller ? site_places(caller) : NULL;

	frames_emit_place("caller", caller,
			  places ? array_last(&places->list) : NULL, to);
}

void coro_row_emit(const struct coro_row *row, struct emitter *to)
{
	const struct coro *coro = row->coro;

	emit_integer(to, "id", row->id);
	emit_address(to, "address", coro->address);
	emit_known_integer(to, "tid", row->tid);
	emit_string(to, "kind", coro_kind_name(coro->kind));
	emit_string(to, "state", coro_state_name(coro->state));
	emit_bool(to, "started", !coro->unstarted);
	emit_string(to, "start", describe_start(row->snapshot, coro));
	emit_known_address(to, "start_address", coro->start);
	emit_address_if(to, "arg", coro->kind != CORO_MAIN, coro->arg);
	describe_emit_identity(row->identity, to);
	emit_wait(row, to);
	emit_object(to, "stack");
	emit_known_integer(to, "size", coro->stack_size);
	emit_known_integer(to, "used", coro->stack_used);
	emit_end(to);
	emit_string(to, "error", row->error.data);
	emit_caller(coro->caller, to);
	frames_emit_place("where", row->where.site, row->where.place, to);
}
