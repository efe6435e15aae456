/*
 * The packets that read and write registers and memory. gdbserver trusts its
 * client, and exits or overflows on a bad packet, so each is checked here.
 */
#include "serve/proxy.h"

enum {
	ENTRY_FRAME_MAX = 256, /* of the function that calls a start function */
	UNWINDER_READ_MAX = 1024, /* a larger read is a dump, and stays exact */
};

static bool is_hex(const char *text)
{
	return !text[strspn(text, "0123456789abcdefABCDEF")];
}

bool answer_read_registers(struct proxy *proxy, const char *rest)
{
	const struct served_thread *thread =
		thread_table_find(&proxy->threads, proxy->selected);
	bool is_parked = thread && thread_is_parked(&proxy->threads, thread);
	const struct text *real =
		thread ? stub_registers(&proxy->stub, thread->tid) : NULL;
	struct saved_registers saved;

	if (!real ||
	    (is_parked && !live_view_saved_registers(
				  &proxy->view, thread->address, &saved))) {
		text_add(&proxy->reply, "E.the thread has exited");
		return true;
	}
	text_add(&proxy->reply, text_string(real));
	if (is_parked)
		registers_replace(proxy->stub.arch, proxy->format, &saved,
				  &proxy->reply);
	return !*rest;
}

bool answer_write_registers(struct proxy *proxy, const char *rest)
{
	const struct served_thread *thread =
		thread_table_find(&proxy->threads, proxy->selected);
	AUTO_TEXT struct text request = { 0 };

	if (thread && thread_is_parked(&proxy->threads, thread)) {
		text_add(
			&proxy->reply,
			"E.this coroutine is parked, so it cannot call a function or change a register; `stepi` runs the program until it wakes");
		return true;
	}

	const struct text *old =
		thread ? stub_registers(&proxy->stub, thread->tid) : NULL;

	if (!old || !is_hex(rest) || strlen(rest) != old->length ||
	    !stub_select(&proxy->stub, thread->tid))
		return false;
	text_printf(&request, "G%s", rest);
	text_add(&proxy->reply, stub_forward(&proxy->stub, &request));
	proxy->stub.registers_of = 0;
	proxy->stub.stop.regs.known = 0;
	live_view_note_change(&proxy->view);
	return true;
}

/*
 * A coroutine's outermost frame returns into its creator, whose frame is on
 * another stack. Show an address there at which the debugger ends its
 * backtrace.
 */
static void end_backtrace(struct proxy *proxy,
			  const struct served_thread *thread, uint64_t address)
{
	const struct target *target = proxy->view.target;
	uint64_t end = address + proxy->reply.length / 2;
	uint64_t word;

	for (uint64_t at = thread->base - ENTRY_FRAME_MAX; at < thread->base;
	     at += sizeof(word)) {
		char *digits = at >= address && at + sizeof(word) <= end
				       ? proxy->reply.data + 2 * (at - address)
				       : NULL;
		bool is_pushed = target->arch->link == REG_NONE;

		if (digits && packet_get_word(digits, &word) &&
		    (is_pushed ? at + sizeof(word) == thread->base
			       : word && (word & ~target->non_address_bits) ==
						 proxy->view.creator_pc))
			packet_put_word(digits, proxy->is_gdb
							? live_view_last_return(
								  &proxy->view)
							: 0);
	}
}

static bool take_range(const char **at, uint64_t *address, uint64_t *size)
{
	return packet_take_number(at, address) && packet_take(at, ",") &&
	       packet_take_number(at, size);
}

bool answer_read_memory(struct proxy *proxy, const char *rest)
{
	const struct served_thread *selected =
		thread_table_find(&proxy->threads, proxy->selected);
	uint64_t address;
	uint64_t size;

	if (!take_range(&rest, &address, &size) || *rest)
		return false;
	text_add(&proxy->reply,
		 stub_ask(&proxy->stub, "m%" PRIx64 ",%" PRIx64, address,
			  MIN(size, proxy->stub.packet_size / 2)));
	if (size > UNWINDER_READ_MAX)
		return true;
	if (selected && selected->base)
		end_backtrace(proxy, selected, address);

	/* LLDB does not say whose stack it reads. */
	if (!proxy->is_gdb)
		array_each (thread, &proxy->threads.listed)
			if ((*thread)->base - address <= size + ENTRY_FRAME_MAX)
				end_backtrace(proxy, *thread, address);
	return true;
}

bool answer_write_memory(struct proxy *proxy, const struct text *packet)
{
	const char *end = packet->data + packet->length;
	const char *at = packet->data + 1;
	uint64_t address;
	uint64_t size;
	uint64_t given = 0;

	if (!take_range(&at, &address, &size) || !packet_take(&at, ":"))
		return false;
	if (*packet->data == 'M' && (!is_hex(at) || strlen(at) % 2))
		return false;
	for (; at < end; given++)
		at += *packet->data == 'M' || *at == '}' ? 2 : 1;
	if (at != end || given != size ||
	    (*packet->data == 'M' && strlen(packet->data) != packet->length))
		return false;
	text_add(&proxy->reply, stub_forward(&proxy->stub, packet));
	live_view_note_change(&proxy->view);
	return true;
}

bool answer_breakpoint(struct proxy *proxy, const char *packet)
{
	const char *at = packet + 1;
	uint64_t type;
	uint64_t address;
	uint64_t kind;

	if (!packet_take_number(&at, &type) || type >= BREAKPOINT_TYPES ||
	    !packet_take(&at, ",") || !take_range(&at, &address, &kind) ||
	    kind > UINT16_MAX || *at)
		return false;
	text_add(&proxy->reply, stub_set_breakpoint(&proxy->stub,
						    (struct stub_breakpoint){
							    address, kind, type,
							    USER_DEBUGGER },
						    *packet == 'Z'));
	return true;
}

/* Thread-local variables belong to the OS thread. */
bool answer_tls_address(struct proxy *proxy, const char *rest)
{
	const struct served_thread *thread;
	uint64_t id;
	uint64_t offset;
	uint64_t module;

	if (!packet_take_thread(&rest, NULL, &id) || !packet_take(&rest, ",") ||
	    !take_range(&rest, &offset, &module) ||
	    !(thread = thread_table_find(&proxy->threads, id)))
		return false;
	text_add(&proxy->reply,
		 stub_ask(&proxy->stub,
			  "qGetTLSAddr:p%x.%x,%" PRIx64 ",%" PRIx64,
			  proxy->stub.pid, thread->tid, offset, module));
	return true;
}
