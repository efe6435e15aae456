#include "commands/list.h"

bool list_show(struct request *request, const struct list *list,
	       struct error *err)
{
	struct emitter *to = request->emitter;
	size_t kept = limit_cut(&request->limits, list->key, list->count,
				list->limit);

	if (to)
		emit_array(to, list->key);
	for (size_t i = 0; i < kept; i++)
		if (!list->show_row(list->context, i, err) ||
		    !output_flow(&request->output, err))
			return false;
	if (to)
		emit_end(to);
	else
		limit_write(kept, list->count, list->noun, request->text);
	return true;
}
