#include "fake.h"
#include "perf/record/aux_streams.h"
#include "perf/window/agent_requests.h"
#include "perf/window/find_agent.h"
#include "stored.h"
#include "unit.h"

/* The sample is of a table at FAKE_MEMORY, followed by one AUX history. */
static struct table *load_table(struct fake *fake, struct error *err)
{
	return anchor_copy_table(fake->target, FAKE_MEMORY, err);
}

static void place_sample(struct fake *fake)
{
	AUTO_TEXT struct text bytes = { 0 };

	fake_init(fake, &arch_x86_64, false);
	stored_load("table-1.hex", &bytes);
	memcpy(fake->bytes, text_string(&bytes), bytes.length);
}

TEST(version_1_of_the_table_is_read)
{
	AUTO_FAKE struct fake fake;
	struct error err;

	place_sample(&fake);

	AUTO_FREE struct table *table = load_table(&fake, &err);

	REQUIRE(table && table->event_count == 1 && table->row_count == 2);
	CU_ASSERT_EQUAL(table->state, TABLE_COUNTING);
	CU_ASSERT_EQUAL(table->helper_tid, 4321);
	CU_ASSERT_STRING_EQUAL(table->events[0].name, "page-faults");
	CU_ASSERT_EQUAL(table->events[0].count, 700);
	CU_ASSERT_EQUAL(table_row(table, 0)->kind, ROW_PAGE);
	CU_ASSERT_EQUAL(table_row(table, 0)->switches, 11);
	CU_ASSERT_EQUAL(table_row(table, 0)->counts[0], 100);
	CU_ASSERT_EQUAL(table_row(table, 1)->kind, ROW_THREAD);
	CU_ASSERT_EQUAL(table_row(table, 1)->key, 4320);
}

/* Its history of 128 bytes has had the bytes 0 to 199, and switches 1 to 6. */
static const struct aux_stream *load_history(struct aux_streams *streams,
					     uint64_t begun, uint64_t switches)
{
	AUTO_FAKE struct fake fake;
	struct error err;

	place_sample(&fake);

	AUTO_FREE struct table *table = load_table(&fake, &err);
	struct view view = { .target = fake.target };

	if (!table)
		return NULL;
	fake_put(&fake,
		 table->aux_histories + offsetof(struct aux_history, begun),
		 begun);
	fake_put(&fake,
		 table->aux_histories + offsetof(struct aux_history, switches),
		 switches);
	return aux_streams_copy(streams, table, &view, false, &err)
		       ? streams->list.items
		       : NULL;
}

TEST(a_wrapped_aux_history_gives_its_newest_bytes)
{
	CLEANUP(aux_streams_fini) struct aux_streams streams = { 0 };
	const struct aux_stream *stream = load_history(&streams, 200, 6);

	REQUIRE(stream && stream->bytes.length == 128 &&
		stream->overwritten == 72);
	for (size_t i = 0; i < 128; i++)
		CU_ASSERT_EQUAL((uint8_t)stream->bytes.data[i], 72 + i);
	CU_ASSERT_PTR_NULL(stream_mark_at(stream, 399));
	CU_ASSERT_EQUAL(stream_mark_at(stream, 400)->coroutine, 0x4000);
	CU_ASSERT_EQUAL(stream_mark_at(stream, 999)->coroutine, 0x6000);
}

TEST(an_aux_history_caught_in_a_write_gives_only_what_is_sure)
{
	CLEANUP(aux_streams_fini) struct aux_streams streams = { 0 };
	const struct aux_stream *stream = load_history(&streams, 210, 7);

	REQUIRE(stream);
	CU_ASSERT_EQUAL(stream->bytes.data[0], 82);
	CU_ASSERT_PTR_NULL(stream_mark_at(stream, 999));
}

TEST(a_later_or_damaged_table_is_refused)
{
	AUTO_FAKE struct fake fake;
	struct error err;

	place_sample(&fake);
	fake_put(&fake, FAKE_MEMORY + offsetof(struct table, aux_history_count),
		 65);
	CU_ASSERT(!load_table(&fake, &err) && strstr(err.text, "damaged"));
	fake_put(&fake, FAKE_MEMORY, TABLE_VERSION + 1);
	CU_ASSERT(!load_table(&fake, &err) && strstr(err.text, "later"));
}

/* The fake has what was seen at first; our own memory is what is there now. */
static void place_process(struct fake *fake)
{
	place_sample(fake);
	fake->target->pid = getpid();
	CU_ASSERT(array_add(&fake->target->threads,
			    (struct os_thread){ .tid = getpid() }));
}

TEST(the_table_cannot_pass_off_another_thread_as_the_helper)
{
	AUTO_FAKE struct fake fake;

	place_process(&fake);
	fake_put(&fake, FAKE_MEMORY + offsetof(struct table, helper_tid),
		 getpid());
	CU_ASSERT(!helper_is_alive(fake.target, FAKE_MEMORY));
}

TEST(no_request_is_written_where_the_agent_no_longer_is)
{
	static struct table table;
	struct table_anchor now = { .self = (uintptr_t)&now,
				    .table = (uintptr_t)&table };
	struct table_anchor seen = now;
	AUTO_FAKE struct fake fake;
	struct runner runner = { 0 };
	struct error err;

	place_process(&fake);
	memcpy(seen.magic, ANCHOR_MAGIC, sizeof(seen.magic));
	helper_ask(&runner, fake.target, &seen, REQUEST_STOP, &err);
	CU_ASSERT(!table.request && strstr(err.text, "has gone"));

	now = seen;
	helper_ask(&runner, fake.target, &seen, REQUEST_STOP, &err);
	CU_ASSERT_EQUAL(table.request, REQUEST_STOP);
}

TEST(a_coroutine_without_marks_keeps_its_name_only_if_it_still_runs)
{
	CLEANUP(aux_streams_fini) struct aux_streams streams = { 0 };
	struct scheduler scheduler = {
		.current = 0x1000, .thread = &(struct os_thread){ .tid = 1 }
	};
	struct snapshot later = { .runtime.schedulers = { &scheduler, 1, 1 } };
	struct aux_stream *stream = aux_streams_add(&streams, 1);

	REQUIRE(stream &&
		array_add(&stream->marks,
			  (struct switch_mark){ .coroutine = 0x1000 }));
	aux_streams_confirm(&streams, &(struct view){ .snapshot = &later });
	CU_ASSERT_EQUAL(stream_coroutine_after(stream, 0), 0x1000);
	scheduler.current = 0x2000;
	aux_streams_confirm(&streams, &(struct view){ .snapshot = &later });
	CU_ASSERT_EQUAL(stream_coroutine_after(stream, 0), 0);
}
