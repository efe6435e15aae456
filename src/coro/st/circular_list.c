#include "coro/st/circular_list.h"

static bool advance(struct ring *ring, uint64_t next)
{
	if (next == ring->head)
		return false;
	ring->at = next;
	ring->count++;
	return true;
}

bool ring_next(struct ring *ring)
{
	struct target *target = ring->target;
	unsigned word = target->arch->word_size;
	unsigned onward = ring->direction == RING_FORWARD ? 0 : word;
	uint64_t next;
	uint64_t back;
	bool linked = ring->count < RING_MAX &&
		      target_read_word(target, ring->at + onward, &next);

	if (linked && ring->above && next != ring->head)
		target_prefetch(target, next - ring->below, next + ring->above);
	if (!linked || !target_read_word(target, next + word - onward, &back) ||
	    back != ring->at) {
		ring->broken = true;
		return false;
	}
	return advance(ring, next);
}

/* The link after LINK, or with BACK the one before it; 0 if it is unreadable.
 */
static uint64_t follow(const struct ring *ring, uint64_t link, bool back)
{
	bool second = back == (ring->direction == RING_FORWARD);
	uint64_t found = 0;

	target_read_word(ring->target,
			 link + (second ? ring->target->arch->word_size : 0),
			 &found);
	return found;
}

bool ring_cross_half_link(struct ring *ring)
{
	uint64_t next = follow(ring, ring->at, false);
	uint64_t back = follow(ring, next, true);
	uint64_t after = follow(ring, next, false);

	if (ring->crossed || !next || ring->count >= RING_MAX)
		return false;

	/* The half-made link is this one, or one that only NEXT points to. */
	uint64_t before = follow(ring, back, true);
	bool is_this = back == follow(ring, ring->at, true) && next != ring->at;
	bool is_back =
		before == ring->at || (follow(ring, back, false) == next &&
				       follow(ring, before, false) != back);
	bool joins = back && (is_this || is_back);

	/* Or it is NEXT. */
	if (!joins &&
	    (next == ring->head || follow(ring, after, true) != ring->at))
		return false;
	ring->crossed = true;
	ring->broken = false;
	return advance(ring, joins ? next : after);
}
