/* The packets that list and describe threads, and `monitor`. */
#include "serve/proxy.h"

#include "commands/coro/coro_table.h"
#include "commands/coro/describe.h"
#include "commands/help.h"
#include "inferior/live/process.h"

static const struct option filter_options[] = { FILTER_OPTIONS,
						FILTER_ORDER_OPTIONS,
						{ 0 } };

void thread_write_id(const struct proxy *proxy, uint64_t id, struct text *out)
{
	if (proxy->takes_pids)
		text_printf(out, "p%x.", proxy->stub.pid);
	text_printf(out, "%" PRIx64, id);
}

static const struct coro *coro_of(struct proxy *proxy,
				  const struct served_thread *thread)
{
	live_view_update(&proxy->view, 0);
	return snapshot_coro(&proxy->view.snapshot, thread->address);
}

void thread_write_who(struct proxy *proxy, const struct served_thread *thread,
		      struct text *out)
{
	const struct coro *coro = coro_of(proxy, thread);
	char name[32];

	if (coro) {
		coro_table_write_who(
			&(struct coro_row){
				&proxy->view.snapshot, coro,
				.identity = identities_get(
					&proxy->view.identities, coro) },
			out);
		return;
	}
	process_read_text(proxy->stub.pid, thread->tid, "comm", name,
			  sizeof(name));
	name[strcspn(name, "\n")] = '\0';
	text_add_printable(out, name);
}

void threads_write_limit(const struct proxy *proxy, struct text *out)
{
	const struct thread_table *table = &proxy->threads;

	if (table->matching > table->limit)
		text_printf(
			out,
			"%zu of %zu coroutines are listed; see `monitor help`",
			table->limit, table->matching);
}

static void write_state(struct proxy *proxy, const struct served_thread *thread,
			struct text *out)
{
	const struct coro *coro = coro_of(proxy, thread);

	if (!coro) {
		text_add(out, thread->address ? "exiting" : "OS thread");
		return;
	}
	text_printf(out, "coroutine %zu, %s",
		    snapshot_id(&proxy->view.snapshot, coro),
		    describe_state(coro->state));
	if (thread == proxy->threads.listed.items[0] &&
	    proxy->threads.matching > proxy->threads.limit) {
		text_add(out, "; ");
		threads_write_limit(proxy, out);
	}
}

/* A debugger lists threads at each stop that it shows, and at no other. */
static void list(struct proxy *proxy)
{
	const uint64_t pinned[] = { proxy->stopped, proxy->focus };

	for (size_t i = 0; i < COUNT_OF(pinned); i++) {
		struct served_thread *thread =
			thread_table_find(&proxy->threads, pinned[i]);

		if (thread)
			thread->is_pinned = true;
	}
	thread_table_list(&proxy->threads);
	proxy->user_has_looked = true;
	proxy->wants_interrupt = false;
}

bool answer_thread_list(struct proxy *proxy, const char *rest)
{
	list(proxy);
	array_each (thread, &proxy->threads.listed) {
		text_add(&proxy->reply, proxy->reply.length ? "," : "m");
		thread_write_id(proxy, (*thread)->id, &proxy->reply);
	}
	return !*rest;
}

static void write_xml(struct proxy *proxy, struct text *out)
{
	AUTO_TEXT struct text who = { 0 };

	text_add(out, "<threads>");
	array_each (thread, &proxy->threads.listed) {
		text_clear(&who);
		thread_write_who(proxy, *thread, &who);
		text_add(out, "<thread id=\"");
		thread_write_id(proxy, (*thread)->id, out);
		text_add(out, "\" name=\"");
		for (const char *at = text_string(&who); *at; at++)
			if (strchr("<>&\"", *at))
				text_printf(out, "&#%d;", *at);
			else
				text_add_bytes(out, at, 1);
		text_add(out, "\">");
		write_state(proxy, *thread, out);
		text_add(out, "</thread>");
	}
	text_add(out, "</threads>");
}

bool answer_thread_xml(struct proxy *proxy, const char *rest)
{
	struct text *xml = &proxy->thread_xml;
	uint64_t offset;
	uint64_t size;

	if (!packet_take_number(&rest, &offset) || !packet_take(&rest, ",") ||
	    !packet_take_number(&rest, &size))
		return false;
	if (!offset) {
		text_clear(xml);
		list(proxy);
		write_xml(proxy, xml);
	}
	offset = MIN(offset, xml->length);
	size = MIN(size / 2 + 1,
		   xml->length - offset); /* escapes may double it */
	text_add(&proxy->reply, offset + size < xml->length ? "m" : "l");
	packet_add_escaped(&proxy->reply, text_string(xml) + offset, size);
	return true;
}

static const struct served_thread *take_thread(struct proxy *proxy,
					       const char *rest)
{
	uint64_t id;

	return packet_take_thread(&rest, NULL, &id) && !*rest
		       ? thread_table_find(&proxy->threads, id)
		       : NULL;
}

bool answer_thread_extra(struct proxy *proxy, const char *rest)
{
	const struct served_thread *thread = take_thread(proxy, rest);
	AUTO_TEXT struct text text = { 0 };

	if (!thread)
		return false;
	thread_write_who(proxy, thread, &text);
	text_add(&text, ": ");
	write_state(proxy, thread, &text);
	packet_add_hex(&proxy->reply, text.data, text.length);
	return true;
}

/* LLDB takes a thread's name from here. */
void thread_write_fields(struct proxy *proxy,
			 const struct served_thread *thread, struct text *out)
{
	AUTO_TEXT struct text who = { 0 };

	text_add(out, "thread:");
	thread_write_id(proxy, thread->id, out);
	if (!proxy->is_gdb) {
		thread_write_who(proxy, thread, &who);
		text_add(out, ";hexname:");
		packet_add_hex(out, who.data, who.length);
	}
	text_add(out, ";");
}

bool answer_thread_stop(struct proxy *proxy, const char *rest)
{
	const struct served_thread *thread = take_thread(proxy, rest);

	if (thread && thread->id == proxy->stopped) {
		text_add(&proxy->reply, text_string(&proxy->stop_reply));
	} else if (thread) {
		text_add(&proxy->reply, "T00");
		thread_write_fields(proxy, thread, &proxy->reply);
	}
	return thread;
}

bool answer_thread_alive(struct proxy *proxy, const char *rest)
{
	const struct served_thread *thread = take_thread(proxy, rest);

	text_add(&proxy->reply,
		 thread && (!thread->has_ended || thread->id == proxy->stopped)
			 ? stub_ask(&proxy->stub, "Tp%x.%x", proxy->stub.pid,
				    thread->tid)
			 : "E01");
	return true;
}

static void run_monitor(struct proxy *proxy, const char *line, struct text *out)
{
	CLEANUP(args_fini) struct args args = { 0 };
	struct error err;

	if (!packet_take(&line, "filter") && *line != '-') {
		text_add(
			out,
			"monitor filter [OPTION]...\n"
			"Choose which coroutines are threads. With no option, any may be.\n"
			"Those that you have stopped in, and those that run, always stay.\n\n");
		help_write_options(filter_options, out);
	} else if (args_init(&args, line, filter_options, &err) &&
		   thread_table_set_filter(&proxy->threads, &args, &err)) {
		list(proxy);
		text_printf(out, "%zu coroutine%s; `info threads` has %zu.\n",
			    proxy->threads.matching,
			    proxy->threads.matching == 1 ? " matches"
							 : "s match",
			    proxy->threads.listed.count);
	} else {
		text_add_between(out, "filter: ", err.text, "\n");
	}
}

bool answer_monitor(struct proxy *proxy, const char *rest)
{
	AUTO_FREE char *line = calloc(1, strlen(rest) / 2 + 1);
	AUTO_TEXT struct text out = { 0 };

	if (!line || !packet_read_hex(rest, line, strlen(rest) / 2))
		return false;
	run_monitor(proxy, line, &out);
	proxy_say(proxy, text_string(&out));
	text_add(&proxy->reply, "OK");
	return true;
}

static bool pin_coroutine(struct proxy *proxy, uint64_t address)
{
	struct snapshot *snapshot = &proxy->view.snapshot;
	const struct coro *coro = snapshot_coro(snapshot, address);
	const struct os_thread *os =
		coro ? snapshot_scheduler(snapshot, coro)->thread : NULL;
	struct served_thread *thread =
		os ? thread_table_get(&proxy->threads, os->tid, address) : NULL;

	if (thread) {
		thread->is_pinned = true;
		text_printf(&proxy->reply, "%" PRIx64, thread->id);
	}
	return thread;
}

bool answer_plugin(struct proxy *proxy, const char *rest)
{
	uint64_t address;

	live_view_update(&proxy->view, 0);
	if (packet_take(&rest, ":"))
		return packet_take_number(&rest, &address) &&
		       pin_coroutine(proxy, address);
	text_printf(&proxy->reply, "%x;", proxy->stub.pid);
	served_write_system(&proxy->reply);
	array_each (thread, &proxy->view.target->threads) {
		text_printf(&proxy->reply, ";%x,%" PRIx64, thread->tid,
			    thread->regs.known);
		for (size_t reg = 0; reg < REGS_COUNT; reg++)
			text_printf(&proxy->reply, ",%" PRIx64,
				    thread->regs.value[reg]);
	}
	return !*rest;
}
