#include "commands/coro/describe.h"

const char *describe_start(struct snapshot *snapshot, const struct coro *coro)
{
	struct site *site =
		coro->start ? snapshot_site(snapshot, coro->start, true) : NULL;
	const struct source_places *places = site ? site_places(site) : NULL;

	return places ? array_last(&places->list)->function : NULL;
}

const char *describe_handler(struct snapshot *snapshot, const struct coro *coro,
			     const struct identity *who)
{
	if (coro->kind != CORO_USER)
		return coro_kind_name(coro->kind);
	return who->handler_class ?: who->arg_class ?: describe_start(snapshot, coro);
}

void describe_emit_states(const size_t *counts, struct emitter *to)
{
	emit_object(to, "states");
	for (enum coro_state state = 0; state <= CORO_STATE_UNKNOWN; state++)
		if (state != CORO_STATE_UNKNOWN || counts[state])
			emit_integer(to, coro_state_name(state) ?: "unknown",
				     counts[state]);
	emit_end(to);
}

void describe_identity(struct identity who, struct text *out)
{
	if (who.name || who.handler_class || who.cid) {
		text_add(out, ",");
		text_add_between(out, " \"", who.name, "\"");
		text_add_between(out, " ", who.handler_class, "");
		text_add_between(out, " [", who.cid, "]");
	} else {
		text_add_between(out, ", arg: ", who.arg_class, "");
	}
	if (!who.role && !who.stream && !who.ip)
		return;
	text_add_between(out, ", ", who.role ?: "client", "");
	text_add_between(out, " ", who.stream, "");
	text_add_between(out, " from ", who.ip, "");
	if (who.ip && who.port)
		text_printf(out, strchr(who.ip, ':') ? " port %u" : ":%u",
			    who.port);
}

void describe_emit_client(struct identity who, struct emitter *to)
{
	bool is_client = who.ip || who.stream || who.role;

	emit(to, "client", is_client ? EMIT_OBJECT : EMIT_NULL, 0);
	if (!is_client)
		return;
	emit_string(to, "ip", who.ip);
	emit_known_integer(to, "port", who.port);
	emit_string(to, "vhost", who.vhost);
	emit_string(to, "stream", who.stream);
	emit_string(to, "role", who.role);
	emit_end(to);
}

void describe_emit_identity(struct identity who, struct emitter *to)
{
	emit_string(to, "arg_class", who.arg_class);
	emit_string(to, "name", who.name);
	emit_string(to, "cid", who.cid);
	emit_known_address(to, "handler", who.handler);
	emit_string(to, "handler_class", who.handler_class);
	describe_emit_client(who, to);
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
