#include "coro/st/circular_list.h"

static bool advance(struct list_walk *list, uint64_t next)
{
	if (next == list->head)
		return false;
	list->at = next;
	list->count++;
	return true;
}

bool list_walk_next(struct list_walk *list)
{
	struct target *target = list->target;
	unsigned word = target->arch->word_size;
	unsigned onward = list->direction == LIST_FORWARD ? 0 : word;
	uint64_t next;
	uint64_t back;
	bool linked = list->count < LIST_LENGTH_MAX &&
		      target_read_word(target, list->at + onward, &next);

	if (linked && list->above && next != list->head)
		target_prefetch(target, next - list->below, next + list->above);
	if (!linked || !target_read_word(target, next + word - onward, &back) ||
	    back != list->at) {
		list->broken = true;
		return false;
	}
	return advance(list, next);
}

/* The link after LINK, or with BACK the one before it; 0 if unreadable. */
static uint64_t follow(const struct list_walk *list, uint64_t link, bool back)
{
	bool second = back == (list->direction == LIST_FORWARD);
	uint64_t found = 0;

	target_read_word(list->target,
			 link + (second ? list->target->arch->word_size : 0),
			 &found);
	return found;
}

bool list_walk_cross_half_link(struct list_walk *list)
{
	uint64_t next = follow(list, list->at, false);
	uint64_t back = follow(list, next, true);
	uint64_t after = follow(list, next, false);

	if (list->crossed || !next || list->count >= LIST_LENGTH_MAX)
		return false;

	/* The half-made link is this one, or one that only NEXT points to. */
	uint64_t before = follow(list, back, true);
	bool is_this = back == follow(list, list->at, true) && next != list->at;
	bool is_back =
		before == list->at || (follow(list, back, false) == next &&
				       follow(list, before, false) != back);
	bool joins = back && (is_this || is_back);

	/* Or it is NEXT. */
	if (!joins &&
	    (next == list->head || follow(list, after, true) != list->at))
		return false;
	list->crossed = true;
	list->broken = false;
	return advance(list, joins ? next : after);
}
