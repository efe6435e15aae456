#include "serve/proxy.h"

#include "base/file.h"

#include <fcntl.h>
#include <regex.h>
#include <stdio.h>

/* Of gdbserver's features, the debugger may use these. */
static bool is_offered(const char *feature)
{
	return string_starts_any(
		feature, "PacketSize=", "QPassSignals", "QProgramSignals",
		"QCatchSyscalls",
		"qXfer:libraries-svr4:", "augmented-libraries-svr4-read",
		"qXfer:auxv:", "qXfer:siginfo:read",
		"qXfer:features:", "qXfer:exec-file:", "swbreak", "hwbreak",
		"vContSupported");
}

/* With SVE, the target's description has the size of a vector. */
static size_t read_vector_size(struct stub *stub)
{
	static const char key[] = "name=\"z0\" bitsize=\"";
	const char *at =
		strstr(stub_ask(stub, "qXfer:features:read:target.xml:0,%zx",
				stub->packet_size - 16),
		       key);

	return at ? strtoul(at + strlen(key), NULL, 10) / 8 : 16;
}

/*
 * gdbserver passes these signals on by itself, also when it detaches. It must
 * not pass our SIGSTOP, nor the SIGSEGV with which a call from GDB returns. A
 * real fault comes again anyway.
 */
static void write_signals(const char *name, const bool *is_listed,
			  struct text *out)
{
	text_clear(out);
	text_add(out, name);
	for (int signal = 1; signal < REMOTE_SIGNALS; signal++)
		if (is_listed[signal] && signal != REMOTE_SIGSTOP &&
		    signal != REMOTE_SIGTRAP && signal != REMOTE_SIGSEGV)
			text_printf(out, "%x;", signal);
}

static void send_program_signals(struct stub *stub, const bool *is_listed)
{
	AUTO_TEXT struct text request = { 0 };

	write_signals("QProgramSignals:", is_listed, &request);
	stub_forward(stub, &request);
}

static bool answer_signals(struct proxy *proxy, const char *packet)
{
	const char *at = strchr(packet, ':') + 1;
	bool is_listed[REMOTE_SIGNALS] = { 0 };

	for (uint64_t signal; packet_take_number(&at, &signal);
	     packet_take(&at, ";"))
		is_listed[signal < REMOTE_SIGNALS ? signal : 0] = true;
	if (*at)
		return false;
	if (string_starts(packet, "QPass"))
		write_signals("QPassSignals:", is_listed,
			      &proxy->stub.pass_wanted);
	else
		send_program_signals(&proxy->stub, is_listed);
	text_add(&proxy->reply, "OK");
	return true;
}

/*
 * GDB 13 polls our standard error once for each byte that it gets, which makes
 * everything ten times slower. So say what we have to, and close it.
 */
static void close_stderr(struct proxy *proxy)
{
	AUTO_CLOSE int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
	AUTO_TEXT struct text notice = { 0 };

	threads_write_limit(proxy, &notice);
	if (notice.length)
		fprintf(stderr, "stplugin: %s.\n", notice.data);
	if (proxy->closes_stderr)
		dup2(null, STDERR_FILENO);
}

/* gdbserver's layout of registers depends on whether the debugger reads XML. */
static bool start(struct proxy *proxy, bool reads_xml, struct text *features,
		  struct error *err)
{
	struct stub *stub = &proxy->stub;
	bool all[REMOTE_SIGNALS];

	stub_ask(stub, "QStartNoAckMode");
	stub->channel.skips_acks = true;
	text_add(
		features,
		stub_ask(
			stub,
			"qSupported:multiprocess+;swbreak+;hwbreak+;fork-events+;vfork-events+;exec-events+;vContSupported+%s",
			reads_xml ? ";xmlRegisters=i386" : ""));
	if (stub->channel.is_closed)
		return error_set(err, "gdbserver has failed");
	if (!strstr(text_string(features), "exec-events+"))
		return error_set(err, "it needs gdbserver 7.11 or later");
	stub->packet_size =
		strtoul(strchrnul(text_string(features), '=') + 1, NULL, 16);
	send_program_signals(stub, memset(all, true, sizeof(all)));
	stub_ask(stub, "?");
	stub_read_stop(stub);
	if (stub->stop.reason == REASON_EXIT)
		return error_set(err, "the program has exited");
	if (!live_view_open(&proxy->view, err))
		return false;
	if (stub->arch == &arch_aarch64)
		proxy->format.vector_size = read_vector_size(stub);
	thread_table_list(&proxy->threads);

	const struct served_thread *running =
		thread_table_running(&proxy->threads, stub->stop.tid);

	if (!running)
		return error_no_memory(err);
	resume_report(proxy, running, stub->stop.signal, false);
	close_stderr(proxy);
	proxy->is_started = true;
	return true;
}

static bool answer_supported(struct proxy *proxy, const char *asked,
			     struct error *err)
{
	AUTO_TEXT struct text features = { 0 };
	bool reads_xml = strstr(asked, "xmlRegisters=");

	proxy->is_gdb = strstr(asked, "qRelocInsn+");
	proxy->takes_pids = strstr(asked, "multiprocess+");
	proxy->takes_exec = strstr(asked, "exec-events+");
	proxy->format.unknown = proxy->is_gdb ? 'x' : '0';
	if (!start(proxy, reads_xml, &features, err))
		return false;
	for (char *rest = features.data, *feature;
	     (feature = strsep(&rest, ";"));)
		if (is_offered(feature))
			text_printf(&proxy->reply, "%s;", feature);
	text_printf(&proxy->reply, "%s%s%sQStartNoAckMode+",
		    proxy->takes_pids ? "multiprocess+;" : "",
		    proxy->takes_exec ? "exec-events+;" : "",
		    reads_xml || proxy->stub.arch == &arch_aarch64
			    ? "qXfer:threads:read+;"
			    : "");
	return true;
}

static bool answer_select(struct proxy *proxy, const char *rest)
{
	bool is_general = packet_take(&rest, "g");
	uint64_t id;

	if ((!is_general && !packet_take(&rest, "c")) ||
	    !packet_take_thread(&rest, NULL, &id) || *rest ||
	    (id && !thread_table_find(&proxy->threads, id)))
		return false;
	if (is_general)
		proxy->selected = id ?: proxy->stopped;
	else
		proxy->to_step = id;
	text_add(&proxy->reply, "OK");
	return true;
}

static bool answer_old_resume(struct proxy *proxy, const char *packet)
{
	AUTO_TEXT struct text actions = { 0 };

	text_printf(&actions, ";%s", packet);
	return answer_resume(proxy, text_string(&actions));
}

static bool answer_current(struct proxy *proxy, const char *rest)
{
	text_add(&proxy->reply, *rest ? "" : "QC");
	if (!*rest)
		thread_write_id(proxy, proxy->stopped, &proxy->reply);
	return true;
}

static bool answer_last_stop(struct proxy *proxy, const char *rest)
{
	text_add(&proxy->reply, text_string(&proxy->stop_reply));
	return !*rest;
}

static bool answer_detach(struct proxy *proxy, const char *rest)
{
	if (*rest && *rest != ';')
		return false;
	guardian_finish(&proxy->stub.guardian);
	text_add(&proxy->reply, "OK");
	return proxy->is_done = true;
}

static bool answer_kill(struct proxy *proxy, const char *packet)
{
	if (*packet == 'k' && packet[1])
		return false;

	/*
	 * LLDB sends this when it quits, even for a process that we attached
	 * to.
	 */
	if (!proxy->is_gdb && proxy->has_attached)
		guardian_finish(&proxy->stub.guardian);
	proxy->stub.guardian.log->pid = 0;
	if (proxy->stub.guardian.pid)
		stub_ask(&proxy->stub, "vKill;%x", proxy->stub.pid);
	text_add(&proxy->reply, *packet == 'k' ? "X09" : "OK");
	return proxy->is_done = true;
}

static const struct handler {
	const char *name;
	bool (*answer)(struct proxy *proxy, const char *rest);
	bool takes_name;   /* it gets the whole packet */
	const char *reply; /* instead of a function */
} handlers[] = {
	{ "m", answer_read_memory },
	{ "g", answer_read_registers },
	{ "G", answer_write_registers },
	{ "H", answer_select },
	{ "T", answer_thread_alive },
	{ "Z", answer_breakpoint, true },
	{ "z", answer_breakpoint, true },
	{ "vCont?", .reply = "vCont;c;C;s;S;r" },
	{ "vCont", answer_resume },
	{ "c", answer_old_resume, true },
	{ "C", answer_old_resume, true },
	{ "s", answer_old_resume, true },
	{ "S", answer_old_resume, true },
	{ "?", answer_last_stop },
	{ "D", answer_detach },
	{ "k", answer_kill, true },
	{ "vKill;", answer_kill, true },
	{ "qC", answer_current },
	{ "qfThreadInfo", answer_thread_list },
	{ "qsThreadInfo", .reply = "l" },
	{ "qXfer:threads:read::", answer_thread_xml },
	{ "qThreadExtraInfo,", answer_thread_extra },
	{ "qThreadStopInfo", answer_thread_stop },
	{ "qGetTLSAddr:", answer_tls_address },
	{ "qRcmd,", answer_monitor },
	{ SERVED_PACKET, answer_plugin },
	{ "QPassSignals:", answer_signals, true },
	{ "QProgramSignals:", answer_signals, true },
	{ "QStartNoAckMode", .reply = "OK" },
	{ "QNonStop:1", .reply = "E.non-stop mode is not supported" },
};

/* The packets that go to gdbserver as they are. */
static bool may_forward(const struct text *packet)
{
#define NUMBER "[0-9a-fA-F]{1,16}"
#define BYTES "([0-9a-fA-F]{2})*"
	static const char pattern[] =
		"^(qXfer:(auxv:read:|siginfo:read:|features:read:[[:alnum:]._-]+|exec-file:read:(" NUMBER
		")?"
		"|libraries-svr4:read:([a-z]+=" NUMBER "(;[a-z]+=" NUMBER
		")*)?):" NUMBER "," NUMBER
		"|vFile:(setfs|open|close|pread|fstat|stat|lstat|readlink):[0-9a-fA-F,]+"
		"|qSymbol:(" NUMBER ")?:" BYTES "|qAttached(:" NUMBER
		")?|qOffsets"
		"|QCatchSyscalls:[01](;" NUMBER ")*)$";
	static regex_t compiled;
	static bool is_compiled;

	is_compiled = is_compiled || regcomp(&compiled, pattern,
					     REG_EXTENDED | REG_NOSUB) == 0;
	return is_compiled && strlen(packet->data) == packet->length &&
	       regexec(&compiled, packet->data, 0, NULL, 0) == 0;
}

/* An unknown packet gets an empty reply. False means a malformed one. */
static bool dispatch(struct proxy *proxy, const struct text *packet)
{
	const char *text = text_string(packet);

	for (const struct handler *at = handlers;
	     at < handlers + COUNT_OF(handlers); at++) {
		if (!string_starts(text, at->name))
			continue;
		text_add(&proxy->reply, at->reply ?: "");
		return at->reply ||
		       at->answer(
			       proxy,
			       text + (at->takes_name ? 0 : strlen(at->name)));
	}
	if (packet->length > proxy->stub.packet_size)
		return false;
	if (*text == 'M' || *text == 'X')
		return answer_write_memory(proxy, packet);
	if (!*text || !may_forward(packet))
		return !string_starts_any(
			text, "qXfer:auxv:", "qXfer:features:", "qSymbol:");

	const struct served_thread *thread =
		thread_table_find(&proxy->threads, proxy->selected);

	if (thread && string_starts(text, "qXfer:siginfo:"))
		stub_select(&proxy->stub, thread->tid);
	stub_forward(&proxy->stub, packet);
	text_add_bytes(&proxy->reply, text_string(&proxy->stub.reply),
		       proxy->stub.reply.length);
	return true;
}

bool proxy_answer(struct proxy *proxy, const struct text *packet,
		  struct error *err)
{
	const char *text = text_string(packet);

	text_clear(&proxy->reply);
	if (proxy->is_started) {
		if (!dispatch(proxy, packet)) {
			text_clear(&proxy->reply);
			text_add(&proxy->reply, "E01");
		}
	} else if (string_starts(text, "qSupported")) {
		return answer_supported(proxy, text, err);
	} else {
		text_add(&proxy->reply,
			 string_is(text, "QStartNoAckMode") ? "OK" : "");
	}
	return true;
}

void proxy_say(struct proxy *proxy, const char *text)
{
	AUTO_TEXT struct text packet = { 0 };

	text_add(&packet, "O");
	packet_add_hex(&packet, text, strlen(text));
	channel_send(&proxy->debugger, &packet, true);
}

bool proxy_run(struct proxy *proxy, struct error *err)
{
	struct channel *debugger = &proxy->debugger;
	AUTO_TEXT struct text packet = { 0 };

	for (enum packet_event event;
	     !proxy->is_done && (event = channel_receive(debugger));) {
		proxy->wants_interrupt |= event == PACKET_INTERRUPT;
		if (event == PACKET_DAMAGED && debugger->skips_acks)
			channel_send(
				debugger,
				&(struct text){ (char *)"E01", .length = 3 },
				true);
		if (event != PACKET_WHOLE)
			continue;

		/* The parser goes on while the target runs. */
		text_clear(&packet);
		text_add_bytes(&packet, text_string(&debugger->parser.body),
			       debugger->parser.body.length);
		if (!proxy_answer(proxy, &packet, err))
			return false;
		if (proxy->stub.channel.is_closed && !proxy->is_done)
			return error_set(err, "gdbserver has exited");
		channel_send(debugger, &proxy->reply, true);
		debugger->skips_acks |=
			string_is(packet.data, "QStartNoAckMode");
	}
	return true;
}

void proxy_fini(struct proxy *proxy)
{
	stub_fini(&proxy->stub);
	thread_table_clear(&proxy->threads);
	filter_fini(&proxy->threads.filter);
	live_view_close(&proxy->view);
	channel_fini(&proxy->debugger);
	text_fini(&proxy->reply);
	text_fini(&proxy->stop_reply);
	text_fini(&proxy->thread_xml);
}
