#include "unit.h"

#include "coro/st/circular_list.h"
#include "fake.h"

enum {
	LINKS = 8 /* the head is the first */
};

static uint64_t link_at(uint64_t index)
{
	return FAKE_MEMORY + index % LINKS * 16;
}

static void put_ring(struct fake *fake)
{
	for (unsigned i = 0; i < LINKS; i++) {
		fake_put(fake, link_at(i), link_at(i + 1));
		fake_put(fake, link_at(i) + 8, link_at(i + LINKS - 1));
	}
}

TEST(the_head_is_not_a_member)
{
	AUTO_FAKE struct fake fake;

	fake_init(&fake, &arch_x86_64, false);
	put_ring(&fake);

	struct list_walk list =
		list_walk_start(fake.target, link_at(0), LIST_BACKWARD);

	while (list_walk_next(&list))
		CU_ASSERT_EQUAL(list.at, link_at(LINKS - list.count));
	CU_ASSERT(list.count == LINKS - 1 && !list.broken);
}

TEST(no_tangle_makes_a_walk_repeat_itself)
{
	AUTO_FAKE struct fake fake;

	fake_init(&fake, &arch_x86_64, false);
	for (int round = 0; round < 2000; round++) {
		put_ring(&fake);
		for (int i = 0; i <= round % 6; i++)
			fake_put(&fake,
				 link_at(unit_random()) + round % 2 * 8UL,
				 link_at(unit_random()));

		struct list_walk list =
			list_walk_start(fake.target, link_at(0), LIST_FORWARD);

		while (list_walk_next(&list) && list.count <= LINKS)
			continue;
		CU_ASSERT(list.count < LINKS);
		CU_ASSERT(list.broken || list.count == LINKS - 1);
	}
}
