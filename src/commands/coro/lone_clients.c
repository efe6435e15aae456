#include "commands/coro/lone_clients.h"

#include "commands/coro/describe.h"

static void show(struct request *request, const struct identity *client)
{
	struct emitter *to = request->emitter;
	struct text *out = request->text;

	if (to) {
		emit_object(to, NULL);
		emit_address(to, "object", client->arg_object);
		emit_string(to, "class", client->arg_class);
		emit_string(to, "cid", client->cid);
		describe_emit_client(*client, to);
		emit_end(to);
		return;
	}
	text_add(out, "no coroutine");
	describe_identity(*client, out);
	text_add_between(out, ", object: (", client->arg_class, " *) ");
	style_add_address(out, client->arg_object);
	text_add(out, "\n");
}

void lone_clients_answer(struct request *request, const struct filter *filter)
{
	bool is_by_client = filter->cid || filter->ip || filter->stream;
	struct emitter *to = request->emitter;
	identity_list clients = { 0 };

	/* Scripts expect only coroutines in the plain listing's lines. */
	if (!filter->states && !filter->has_fd && !filter->has_pattern &&
	    (to || is_by_client))
		srs_list_lone_clients(&request->identities, &clients);
	if (to)
		emit_array(to, "clients_without_coroutine");
	array_each (client, &clients)
		if (filter_passes_client(filter, client))
			show(request, client);
	if (to)
		emit_end(to);
	array_fini(&clients);
}
