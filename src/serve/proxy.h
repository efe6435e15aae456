/*
 * A proxy between a debugger and gdbserver, which shows each coroutine as a
 * thread. proxy.c greets the debugger and hands out its packets.
 */
#pragma once

#include "inferior/live/served.h"
#include "serve/thread_table.h"

struct proxy {
	struct channel debugger;
	struct stub stub;
	struct live_view view;
	struct thread_table threads;
	struct text reply;
	bool is_started; /* it has the first stop */
	bool is_done;
	bool has_attached; /* and not started the program */
	bool closes_stderr;

	/* What the debugger has said of itself. */
	bool is_gdb, takes_pids, takes_exec;
	struct register_format format;

	/* Ids of threads. */
	uint64_t selected, to_step;
	uint64_t stopped;
	uint64_t focus; /* the user's, when they last resumed the target */

	struct text stop_reply;
	struct text thread_xml;
	bool user_has_looked; /* since the last resume */
	bool wants_interrupt;
	uint64_t watched_exits[2]; /* where our breakpoints for exits are */
};

/* Answer packets until the debugger leaves, or the target is gone. */
bool proxy_run(struct proxy *proxy, struct error *err);
void proxy_fini(struct proxy *proxy);

/* Put the answer to one PACKET into PROXY->reply. */
bool proxy_answer(struct proxy *proxy, const struct text *packet,
		  struct error *err);

/* Show a line on the debugger's console, while it waits for a stop. */
void proxy_say(struct proxy *proxy, const char *text);

/*
 * In the handlers below, REST is the packet after its name. False means
 * malformed.
 */

/* thread_replies.c */
void thread_write_id(const struct proxy *proxy, uint64_t id, struct text *out);
void thread_write_who(struct proxy *proxy, const struct served_thread *thread,
		      struct text *out);
void thread_write_fields(struct proxy *proxy,
			 const struct served_thread *thread,
			 struct text *out); /* of a stop reply */
void threads_write_limit(const struct proxy *proxy, struct text *out);
bool answer_thread_list(struct proxy *proxy, const char *rest);
bool answer_thread_xml(struct proxy *proxy, const char *rest);
bool answer_thread_extra(struct proxy *proxy, const char *rest);
bool answer_thread_stop(struct proxy *proxy, const char *rest);
bool answer_thread_alive(struct proxy *proxy, const char *rest);
bool answer_monitor(struct proxy *proxy, const char *rest);
bool answer_plugin(struct proxy *proxy, const char *rest);

/* state_replies.c */
bool answer_read_registers(struct proxy *proxy, const char *rest);
bool answer_write_registers(struct proxy *proxy, const char *rest);
bool answer_read_memory(struct proxy *proxy, const char *rest);
bool answer_write_memory(struct proxy *proxy, const struct text *packet);
bool answer_breakpoint(struct proxy *proxy, const char *packet);
bool answer_tls_address(struct proxy *proxy, const char *rest);

/* resume.c. ACTIONS are those of a vCont packet. */
bool answer_resume(struct proxy *proxy, const char *actions);

/* Report the stub's stop as one of THREAD, with SIGNAL. */
void resume_report(struct proxy *proxy, const struct served_thread *thread,
		   int signal, bool with_reason);
