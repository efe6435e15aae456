#include "unit.h"

#include "base/text.h"
#include "config.h"
#include "fake_sysfs.h"
#include "perf/event/cpus.h"
#include "perf/event/open_errors.h"
#include "perf/event/tracepoint.h"
#include "starve.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>

#define AUTO_EVENTS CLEANUP(events_fini)

static bool shows(const struct text *actual, const char *expected)
{
	if (string_is(text_string(actual), expected))
		return true;
	printf("expected \"%s\", got \"%s\"\n", expected, text_string(actual));
	return false;
}

/* Parts are written TYPE:CONFIG, with +CONFIG1+CONFIG2 and @CPU if set. */
static bool parts_are(const char *list, const char *expected)
{
	AUTO_EVENTS struct events events = { 0 };
	AUTO_TEXT struct text text = { 0 };
	struct error err;

	if (!events_parse(&events, list, &err))
		text_add(&text, err.text);
	array_each (event, &events.list) {
		array_each (part, &event->parts) {
			text_printf(&text, "%s%u:%" PRIx64,
				    text.length ? " " : "", part->type,
				    part->config[0]);
			if (part->config[1] || part->config[2])
				text_printf(&text, "+%" PRIx64 "+%" PRIx64,
					    part->config[1], part->config[2]);
			if (part->cpu != -1)
				text_printf(&text, "@%d", part->cpu);
		}
	}
	return shows(&text, expected);
}

/* Events are written NAME=GROUP, with u or k if they count only that. */
static bool names_are(const char *list, const char *expected)
{
	AUTO_EVENTS struct events events = { 0 };
	AUTO_TEXT struct text text = { 0 };
	struct error err;

	if (!events_parse(&events, list, &err))
		text_add(&text, err.text);
	array_each (event, &events.list)
		text_printf(&text, "%s%s=%u%s%s", text.length ? " " : "",
			    event->name, event->group,
			    event->user_only ? "u" : "",
			    event->kernel_only ? "k" : "");
	return shows(&text, expected);
}

static bool fails_with(const char *list, const char *message)
{
	AUTO_EVENTS struct events events = { 0 };
	struct error err;

	return !events_parse(&events, list, &err) && strstr(err.text, message);
}

static bool is_absent(const char *name, const char *message)
{
	AUTO_EVENTS struct events events = { 0 };
	struct error err;

	return events_parse(&events, name, &err) &&
	       !events.list.items->parts.count &&
	       strstr(events.list.items->absent, message);
}

TEST(lists_of_cpus_have_ranges)
{
	static const char *const bad[] = { "",	 "3-1", "1,",  "-1",
					   "1-", "1 2", "0x1", "0-1024" };
	struct cpus cpus;
	struct error err;
	long online = 0;

	REQUIRE(cpus_parse(&cpus, "0-3,8,1023\n"));
	CU_ASSERT(cpus.bits[0] == 0x10f && cpus_has(&cpus, 1023));
	CU_ASSERT_FALSE(cpus_has(&cpus, 1024));
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		CU_ASSERT_FALSE(cpus_parse(&cpus, bad[i]));
	REQUIRE(cpus_online(&cpus, &err));
	for (unsigned cpu = 0; cpu < CPUS_MAX; cpu++)
		online += cpus_has(&cpus, cpu);
	CU_ASSERT(online == sysconf(_SC_NPROCESSORS_ONLN));
}

/* The numbers are those that `perf stat -vv` prints. */
TEST(fixed_names_are_encoded_as_by_perf)
{
	CU_ASSERT(parts_are("cycles,CS,r11,r0x1A8", "0:0 1:3 4:11 4:1a8"));
	CU_ASSERT(parts_are("L1-dcache-load-misses,LLC-loads", "3:10000 3:2"));
	CU_ASSERT(parts_are("dTLB-store-misses,node-prefetches,branch-misses",
			    "3:10103 3:206 0:5"));
	CU_ASSERT(fails_with("iTLB-stores", "no such event"));
}

TEST(terms_go_where_the_format_says)
{
	AUTO_SYSFS struct fake_sysfs sysfs;

	fake_sysfs_init_machine(&sysfs);
	CU_ASSERT(parts_are("cpu/event=0x3c, umask=1,edge/", "4:4013c"));
	CU_ASSERT(parts_are("cpu/event=0x1c2/", "4:1000000c2"));
	CU_ASSERT(
		parts_are("cpu/config=010,filter/", "4:a+0+8000000000000000"));
	CU_ASSERT(parts_are("mem-loads,cpu/ldlat=4,MEM-LOADS/",
			    "4:1cd+3+0 4:1cd+4+0"));
	CU_ASSERT(parts_are("cpu/blank,umask=2/", "4:201"));
	CU_ASSERT(fails_with("cpu/blank/", "add ,umask=N"));
	CU_ASSERT(fails_with("cpu/umask=256/", "does not fit the 8 bits"));
	CU_ASSERT(fails_with("cpu/blank,mem-loads/", "are both events"));
	CU_ASSERT(fails_with("edge", "no such event"));
}

TEST(a_device_without_its_index_is_all_of_them)
{
	AUTO_SYSFS struct fake_sysfs sysfs;

	fake_sysfs_init_machine(&sysfs);
	CU_ASSERT(parts_are("hisi_sccl1_ddrc1/flux_rd/", "21:1@0"));
	CU_ASSERT(parts_are("hisi_sccl1_ddrc/flux_rd/", "20:1@0 21:1@0"));
	CU_ASSERT(
		parts_are("hisi_sccl_ddrc/flux_wr/", "20:0@0 21:0@0 22:0@24"));
	CU_ASSERT(parts_are("hisi*0/config=0x5/", "20:5@0 22:5@24"));
	CU_ASSERT(parts_are("uncore_imc/event=2/", "30:2@0 30:2@8"));
	CU_ASSERT(parts_are("imc/event=2/", "30:2@0 30:2@8"));
}

TEST(events_have_units)
{
	AUTO_SYSFS struct fake_sysfs sysfs;
	AUTO_EVENTS struct events events = { 0 };
	struct error err;

	fake_sysfs_init_machine(&sysfs);
	fake_sysfs_set(&sysfs, "uncore_imc_0", "events/flux_rd.unit", "MiB");
	fake_sysfs_set(&sysfs, "uncore_imc_0", "events/flux_rd.scale",
		       "6.103515625e-5");
	REQUIRE(events_parse(&events, "imc/flux_rd/,task-clock", &err));
	CU_ASSERT(events.list.items[0].scale == 64.0 / (1 << 20));
	CU_ASSERT_STRING_EQUAL(events.list.items[0].unit, "MiB");
	CU_ASSERT(events.list.items[1].scale == 1);
	CU_ASSERT_STRING_EQUAL(events.list.items[1].unit, "ns");
}

TEST(groups_and_modifiers_reach_each_event)
{
	AUTO_SYSFS struct fake_sysfs sysfs;

	fake_sysfs_init_machine(&sysfs);
	CU_ASSERT(names_are("{cs , r1:k}, r2:uk ,{r3},cs",
			    "cs=1 r1:k=1k r2:uk=0 r3=2"));
	CU_ASSERT(names_are("{cs,cpu/event=1,edge/}:u,cs,{r1}/k,r2",
			    "cs:u=1u cpu/event=1,edge/u=1u cs=0 r1:k=2k r2=0"));
	CU_ASSERT(names_are("cpu/event=1,name=mine/k", "mine=0k"));
	CU_ASSERT(names_are("sched:wak*:k",
			    "sched:wakeup:k=0k sched:waking:k=0k"));
	CU_ASSERT(parts_are("sch?d:*", "2:9 2:8 2:7"));
}

TEST(what_this_machine_lacks_is_absent)
{
	AUTO_SYSFS struct fake_sysfs sysfs;

	fake_sysfs_init(&sysfs);
	CU_ASSERT(is_absent("sched:switch", "tracefs is not mounted"));
	fake_sysfs_fini(&sysfs);
	fake_sysfs_init_machine(&sysfs);
	CU_ASSERT(is_absent("arm_spe/jitter/", "no device arm_spe"));
	CU_ASSERT(is_absent("imc/flux/", "no event or term \"flux\""));
	CU_ASSERT(is_absent("sched:enable", "no such tracepoint"));
	CU_ASSERT(is_absent("net:*", "no such tracepoint"));
}

TEST(mistakes_in_a_list_are_named)
{
	CU_ASSERT(fails_with("cs,page-fualts", "did you mean page-faults?"));
	CU_ASSERT(fails_with("zzzzzzzz", "event; pmu_list"));
	CU_ASSERT(fails_with("cs,,r1", "name is missing"));
	CU_ASSERT(fails_with("cs r1", "separated by commas"));
	CU_ASSERT(fails_with("{cs,r1", "never closed"));
	CU_ASSERT(fails_with("{cs,{r1}}", "brace is out of place"));
	CU_ASSERT(fails_with("cycles:pp", "only modifiers are"));
	CU_ASSERT(fails_with("none/a", "both slashes"));
	CU_ASSERT(fails_with("none/a=-1/", "needs a number"));
	CU_ASSERT(fails_with("cs,none/a,name=cs/", "another event is called"));
}

TEST(limits_are_named)
{
	AUTO_SYSFS struct fake_sysfs sysfs;
	AUTO_TEXT struct text list = { 0 };

	fake_sysfs_init(&sysfs);
	fake_sysfs_add_ddrc(&sysfs, "half", "9", "0-256");
	fake_sysfs_add_ddrc(&sysfs, "wide", "9", "0-512");
	CU_ASSERT(fails_with("wide/flux_rd/", "more than 512 counters"));
	CU_ASSERT(fails_with("half/flux_rd/,half/flux_wr/", "512 counters"));
	for (int i = 0; i <= EVENTS_MAX; i++)
		text_printf(&list, "r%d,", i);
	CU_ASSERT(fails_with(list.data, "more than 32 events"));
	text_clear(&list);
	text_printf(&list, "half/event=%0*d/", EVENT_NAME_MAX, 1);
	CU_ASSERT(fails_with(list.data, "longer than 119"));
}

TEST(damage_in_sysfs_is_named)
{
	AUTO_SYSFS struct fake_sysfs sysfs;

	fake_sysfs_init(&sysfs);
	fake_sysfs_add_ddrc(&sysfs, "a", "x", "0");
	fake_sysfs_add_ddrc(&sysfs, "b", "9", "0-");
	fake_sysfs_set(&sysfs, "b", "format/far", "config5:0-7");
	CU_ASSERT(fails_with("a/flux_rd/", "no type"));
	CU_ASSERT(fails_with("b/flux_rd/", "cpumask of b"));
	CU_ASSERT(fails_with("b/far/", "has the format"));
}

TEST(remedies_depend_on_the_kind_of_event)
{
	CU_ASSERT(!!strstr(remedy_anywhere(PERF_TYPE_RAW, ENOENT), "virtual"));
	CU_ASSERT(!strstr(remedy_anywhere(PERF_TYPE_SOFTWARE, ENOENT),
			  "virtual"));
	CU_ASSERT(
		!!strstr(remedy_anywhere(PERF_TYPE_BREAKPOINT, ENOSPC), "GDB"));
	CU_ASSERT(!!strstr(remedy_anywhere(PERF_TYPE_RAW, EACCES),
			   "CAP_PERFMON"));
	CU_ASSERT(!!strstr(remedy_here(PERF_TYPE_RAW, EPERM), "seccomp"));
}

TEST(any_list_parses_or_is_a_usage_error)
{
	static const char *const pieces[] = {
		",",	",",	"{",	"}",	  "/",	   "/",	   ":",	  "u",
		"=",	"1",	" ",	"*",	  "cs",	   "cpu/", "imc", "r",
		"name", "edge", "\xff", "sched:", "event", "..",   "[",	  "'",
	};
	AUTO_SYSFS struct fake_sysfs sysfs;

	fake_sysfs_init_machine(&sysfs);
	for (int round = 0; round < 4000; round++) {
		AUTO_EVENTS struct events events = { 0 };
		char list[64] = "";
		struct error err;

		for (char *end = list; end - list < round % 24;)
			end = stpcpy(end,
				     pieces[unit_random() % COUNT_OF(pieces)]);
		CU_ASSERT(events_parse(&events, list, &err) ||
			  err.kind == ERROR_USAGE);
		array_each (event, &events.list)
			CU_ASSERT(!event->absent != !event->parts.count);
	}
}

#ifdef HAVE_LIBTRACEEVENT

static void show_field(void *text, const struct tracepoint_field *field)
{
	if (field->string)
		text_printf(text, "%s=%s ", field->name, field->string);
	else if (field->is_signed)
		text_printf(text, "%s=%" PRId64 " ", field->name,
			    (int64_t)field->number);
	else
		text_printf(text, "%s=%s%" PRIx64 " ", field->name,
			    field->is_address ? "*" : "", field->number);
}

TEST(fields_are_read_only_within_the_record)
{
	static const char format[] =
		"name: switch\nID: 9\nformat:\n"
		"\tfield:int common_pid;\toffset:0;\tsize:4;\tsigned:1;\n\n"
		"\tfield:char comm[4];\toffset:4;\tsize:4;\tsigned:0;\n"
		"\tfield:void * at;\toffset:8;\tsize:8;\tsigned:0;\n"
		"\tfield:__data_loc char[] "
		"path;\toffset:16;\tsize:4;\tsigned:0;\n"
		"\tfield:short prio;\toffset:20;\tsize:2;\tsigned:1;\n"
		"\tfield:__u8 addr[2];\toffset:22;\tsize:2;\tsigned:0;\n\n"
		"print fmt: \"%d\", not(C";
	const struct {
		int32_t pid;
		char comm[4];
		uint64_t at;
		uint32_t place;
		int16_t prio;
		uint8_t addr[2];
		char path[8];
	} record = { 1,	       { 'a', 'b', 'c', 'd' },
		     0xbeef,   8 << 16 | 24,
		     -2,       { 127, 1 },
		     "/bin/sh" };
	AUTO_SYSFS struct fake_sysfs sysfs;
	AUTO_EVENTS struct events events = { 0 };
	AUTO_TEXT struct text text = { 0 };
	struct error err;

	fake_sysfs_init_machine(&sysfs);
	fake_sysfs_write(&sysfs, format,
			 "kernel/tracing/events/sched/switch/format");
	REQUIRE(events_parse(&events, "sched:switch,sched:waking,cs", &err));
	CU_ASSERT(!tracepoint_new(&events.list.items[1], &err));
	CU_ASSERT(!tracepoint_new(&events.list.items[2], &err));

	struct tracepoint *tracepoint = tracepoint_new(events.list.items, &err);

	REQUIRE(tracepoint);
	for (size_t size = 1; size <= sizeof(record); size++) {
		AUTO_FREE uint8_t *raw = malloc(size);

		REQUIRE(raw);
		memcpy(raw, &record, size);
		text_clear(&text);
		tracepoint_each_field(tracepoint, raw, size, show_field, &text);
		CU_ASSERT(!strstr(text_string(&text), "path") ==
			  (size < sizeof(record)));
	}
	CU_ASSERT(shows(&text,
			"comm=abcd at=*beef path=/bin/sh prio=-2 addr=7f01 "));
	tracepoint_free(tracepoint);
}

#endif

static bool parse_starved(void *context, struct text *answer)
{
	AUTO_EVENTS struct events events = { 0 };
	struct error err;

	if (!events_parse(&events, context, &err))
		return false;
	array_each (event, &events.list)
		text_printf(answer, "%s %zu\n", event->name,
			    event->parts.count);
	return true;
}

TEST(no_event_is_lost_to_lack_of_memory)
{
	char list[] =
		"{sched:wak*,cs}:u,imc/flux_rd,name=a/,mem-loads,no/such/";
	AUTO_SYSFS struct fake_sysfs sysfs;

	fake_sysfs_init_machine(&sysfs);
	starve_each(parse_starved, list);
}
