#include "serve/stub.h"

#include "serve/registers.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

void stub_fini(struct stub *stub)
{
	guardian_finish(&stub->guardian);
	channel_fini(&stub->channel);
	text_fini(&stub->reply);
	text_fini(&stub->registers);
	text_fini(&stub->pass_wanted);
	text_fini(&stub->pass_sent);
	text_fini(&stub->stop.details);
	text_fini(&stub->stop.expedited);
}

static const char *keep_reply(struct stub *stub)
{
	text_clear(&stub->reply);
	if (stub->channel.is_closed)
		text_add(&stub->reply, "E01");
	else
		packet_expand(&stub->channel.parser.body, &stub->reply);
	return text_string(&stub->reply);
}

const char *stub_forward(struct stub *stub, const struct text *request)
{
	channel_send(&stub->channel, request, false);
	channel_receive(&stub->channel);
	return keep_reply(stub);
}

const char *stub_ask(struct stub *stub, const char *format, ...)
{
	char request[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(request, sizeof(request), format, arguments);
	va_end(arguments);
	return stub_forward(
		stub, &(struct text){ request, .length = strlen(request) });
}

bool stub_select(struct stub *stub, int tid)
{
	if (stub->selected != tid)
		stub->selected =
			string_is(stub_ask(stub, "Hgp%x.%x", stub->pid, tid),
				  "OK")
				? tid
				: 0;
	return stub->selected;
}

const struct text *stub_registers(struct stub *stub, int tid)
{
	if (stub->registers_of == tid)
		return &stub->registers;
	if (!stub_select(stub, tid) || *stub_ask(stub, "g") == 'E')
		return NULL;
	text_clear(&stub->registers);
	text_add(&stub->registers, text_string(&stub->reply));
	stub->registers_of = tid;
	return &stub->registers;
}

void stub_update_signals(struct stub *stub)
{
	if (string_is(text_string(&stub->pass_wanted),
		      text_string(&stub->pass_sent)))
		return;
	stub_forward(stub, &stub->pass_wanted);
	text_clear(&stub->pass_sent);
	text_add(&stub->pass_sent, text_string(&stub->pass_wanted));
}

void stub_resume(struct stub *stub, const struct text *request)
{
	stub->guardian.log->may_run = true;
	stub->registers_of = 0;
	channel_send(&stub->channel, request, false);
}

static enum stop_reason reason_of(const char *field)
{
	static const struct {
		const char *key;
		enum stop_reason reason;
	} reasons[] = {
		{ "swbreak:", REASON_BREAKPOINT },
		{ "hwbreak:", REASON_BREAKPOINT },
		{ "watch:", REASON_WATCHPOINT },
		{ "rwatch:", REASON_WATCHPOINT },
		{ "awatch:", REASON_WATCHPOINT },
		{ "syscall_", REASON_SYSCALL },
		{ "fork:", REASON_FORK },
		{ "vfork:", REASON_VFORK },
		{ "vforkdone:", REASON_VFORK_DONE },
		{ "exec:", REASON_EXEC },
	};

	for (size_t i = 0; i < COUNT_OF(reasons); i++)
		if (string_starts(field, reasons[i].key))
			return reasons[i].reason;
	return REASON_SIGNAL;
}

static void read_field(struct stub *stub, const char *field)
{
	struct stop *stop = &stub->stop;
	const char *value = strchrnul(field, ':');
	const char *at = field;
	uint64_t number;
	uint64_t word;

	value += *value != '\0';
	if (reason_of(field)) {
		stop->reason = reason_of(field);
		text_printf(&stop->details, "%s;", field);
		packet_take_thread(&value, &stop->child, &number);
	} else if (string_starts(field, "thread:") &&
		   packet_take_thread(&value, &word, &number)) {
		stub->pid = stub->pid ?: (int)word;
		stop->tid = stub->selected = (int)number;
	} else if (packet_take_number(&at, &number) && *at == ':') {
		text_printf(&stop->expedited, "%s;", field);
		if (stub->arch && packet_get_word(value, &word))
			registers_set(stub->arch, number, word, &stop->regs);
	}
}

void stub_read_stop(struct stub *stub)
{
	struct undo_log *log = stub->guardian.log;
	struct stop *stop = &stub->stop;
	uint8_t signal;

	keep_reply(stub);
	text_clear(&stop->details);
	text_clear(&stop->expedited);
	stop->regs.known = 0;
	if (!string_starts(stub->reply.data, "T") ||
	    !packet_read_hex(stub->reply.data + 1, &signal, 1)) {
		stop->reason = REASON_EXIT;
		text_add(&stop->details, text_string(&stub->reply));
		if (string_starts_any(stub->reply.data, "W", "X"))
			log->pid = 0;
		return;
	}
	stop->reason = REASON_SIGNAL;
	stop->signal = signal;
	for (char *rest = stub->reply.data + strlen("T00"); rest;)
		read_field(stub, strsep(&rest, ";"));
	log->pid = stub->pid;
	log->may_run = false;
	if (stop->reason == REASON_EXEC)
		log->count = 0;
}

const char *stub_send_breakpoint(struct stub *stub,
				 const struct stub_breakpoint *breakpoint,
				 bool is_in)
{
	return stub_ask(stub, "%c%d,%" PRIx64 ",%x", is_in ? 'Z' : 'z',
			breakpoint->type, breakpoint->address,
			breakpoint->kind);
}

/*
 * WANTED's entry in the log, or else the next free one in turn, or else NULL.
 */
static struct stub_breakpoint *find_entry(struct undo_log *log,
					  const struct stub_breakpoint *wanted)
{
	enum { REMOVED_KEPT = 128 };
	struct stub_breakpoint *unused = NULL;

	for (struct stub_breakpoint *at = log->breakpoints;
	     at < log->breakpoints + log->count; at++) {
		if (at->address == wanted->address &&
		    at->type == wanted->type &&
		    (at->type == BREAKPOINT_SOFTWARE ||
		     at->kind == wanted->kind))
			return at;
		if (!at->users && (!unused || (unused <= log->last_reused &&
					       at > log->last_reused)))
			unused = at;
	}
	if ((unused && log->count >= REMOVED_KEPT) ||
	    log->count == BREAKPOINTS_MAX)
		return log->last_reused = unused;
	log->breakpoints[log->count] =
		(struct stub_breakpoint){ wanted->address, wanted->kind,
					  wanted->type, 0 };
	return &log->breakpoints[log->count++];
}

const char *stub_set_breakpoint(struct stub *stub,
				struct stub_breakpoint wanted, bool is_set)
{
	struct stub_breakpoint *entry = find_entry(stub->guardian.log, &wanted);
	const char *reply = "OK";

	if (!entry)
		return "E.there are too many breakpoints";
	if (!is_set) {
		if (entry->users == wanted.users)
			reply = stub_send_breakpoint(stub, entry, false);
		entry->users &= ~wanted.users;
		return reply;
	}
	if (entry->users) {
		entry->users |= wanted.users;
		return reply;
	}
	*entry = (struct stub_breakpoint){ wanted.address, wanted.kind,
					   wanted.type, 0 };
	atomic_signal_fence(memory_order_release);
	entry->users = wanted.users;
	reply = stub_send_breakpoint(stub, entry, true);
	if (!string_is(reply, "OK"))
		entry->users = 0;
	return reply;
}

bool stub_break_at(struct stub *stub, uint64_t address,
		   enum breakpoint_user user, bool is_set)
{
	struct stub_breakpoint wanted = { address,
					  stub->arch == &arch_aarch64 ? 4 : 1,
					  BREAKPOINT_SOFTWARE, user };

	return address &&
	       string_is(stub_set_breakpoint(stub, wanted, is_set), "OK");
}

unsigned stub_users_at(const struct stub *stub, uint64_t address)
{
	unsigned users = 0;

	stub_each_breakpoint (each, stub)
		users |= each->address == address &&
					 each->type <= BREAKPOINT_HARDWARE
				 ? each->users
				 : 0;
	return users;
}
