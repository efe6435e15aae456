#include "coro/ring.h"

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
		target_focus(target, next - ring->below, next + ring->above);
	if (!linked || !target_read_word(target, next + word - onward, &back) ||
	    back != ring->at) {
		ring->broken = true;
		return false;
	}
	if (next == ring->head)
		return false;
	ring->at = next;
	ring->count++;
	return true;
}
