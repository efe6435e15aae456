#include "coro/ring.h"

bool ring_next(struct ring *ring)
{
	struct target *target = ring->target;
	unsigned word = target->arch->word_size;
	unsigned onward = ring->direction == RING_FORWARD ? 0 : word;
	uint64_t next;
	uint64_t back;

	if (ring->count == RING_MAX ||
	    !target_read_word(target, ring->at + onward, &next) ||
	    !target_read_word(target, next + word - onward, &back) ||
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
