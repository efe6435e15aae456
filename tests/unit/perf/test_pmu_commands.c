/* Whole pmu commands, on damage and short of memory. */
#include "base/file.h"
#include "config.h"
#include "fake_agent.h"
#include "fake_sysfs.h"
#include "perf/collector/aux_history.h"
#include "starve.h"
#include "stored.h"
#include "unit.h"

#include <linux/perf_event.h>
#include <sys/inotify.h>

/* A CPU with few events of its own, the same on every machine. */
__attribute__((constructor)) static void choose_cpu(void)
{
	setenv("LIBPFM_FORCE_PMU", "amd64_k7", true);
}

static struct table_row *add_row(struct table *table, enum row_kind kind,
				 uint64_t key, uint64_t count)
{
	struct table_row *row = table_row(table, table->row_count++);

	*row = (struct table_row){ kind, key, .number = 1 };
	row->counts[0] = count;
	return row;
}

/* The two workers have had 100 and 200 of 700 page faults. */
static struct table *count_faults(struct fake_agent *agent)
{
	fake_agent_init(agent, BYTE_ORDER == BIG_ENDIAN);

	struct table *table = fake_agent_table(agent);

	*table = (struct table){
		.version = TABLE_VERSION,
		.state = TABLE_COUNTING,
		.flags = TABLE_SEES_EXITS,
		.elapsed_ns = 2000000000,
		.event_count = 1,
		.events[0] = { "page-faults", .type = PERF_TYPE_SOFTWARE,
			       .flags = EVENT_SAMPLED, .count = 700 },
	};
	memcpy(&table->events[0].scale, &(double){ 1 }, sizeof(double));
	for (size_t i = 1; i <= 2; i++)
		add_row(table, ROW_PAGE,
			agent->runtime.coros[i] & -TABLE_PAGE_SIZE, 100 * i);
	return table;
}

static bool says(struct fake_agent *agent, const struct command *command,
		 const char *line, const char *part)
{
	struct error err;

	return strstr(fake_agent_run(agent, command, line, &err)
			      ? text_string(&agent->printed)
			      : err.text,
		      part);
}

static bool stat_says(struct fake_agent *agent, const char *part)
{
	return says(agent, &command_pmu_stat, "", part);
}

TEST(rows_that_are_ahead_of_their_total_keep_their_counts)
{
	AUTO_AGENT struct fake_agent agent;

	count_faults(&agent)->events[0].count = 30;
	CU_ASSERT(stat_says(&agent, " 300  page-faults"));
	CU_ASSERT(stat_says(&agent, " 200  0x"));
}

TEST(a_damaged_row_costs_only_itself)
{
	AUTO_AGENT struct fake_agent agent;

	table_row(count_faults(&agent), 0)->counts[0] = UINT64_MAX - 5;
	CU_ASSERT(stat_says(&agent, " 200  0x"));
	CU_ASSERT(stat_says(&agent, " 500  unattributed"));
	CU_ASSERT(stat_says(&agent, "rows of the table are damaged"));
}

TEST(sums_do_not_wrap)
{
	AUTO_AGENT struct fake_agent agent;
	struct table *table = count_faults(&agent);

	for (int i = 0; i < 4; i++)
		add_row(table, ROW_ENDED, 1, 0)->number = UINT64_C(1) << 62;
	CU_ASSERT(says(&agent, &command_pmu_stat, "--by start",
		       "9223372036854775807 coroutines"));
}

TEST(no_number_in_the_header_is_taken_on_trust)
{
	static const size_t places[] = {
		offsetof(struct table, stage),
		offsetof(struct table, error),
		offsetof(struct table, lost),
		offsetof(struct table, aux_history_size),
		offsetof(struct table, events[0].scale),
		offsetof(struct table, events[0].error),
		offsetof(struct table, events[0].count),
	};

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		AUTO_AGENT struct fake_agent agent;

		count_faults(&agent);
		fake_put(&agent.runtime.fake, FAKE_AGENT_TABLE + places[i],
			 -4096);
		CU_ASSERT(stat_says(&agent, "table is damaged"));
	}
}

TEST(a_name_in_the_table_stays_text)
{
	AUTO_AGENT struct fake_agent agent;

	strcpy(count_faults(&agent)->events[0].name, "\033[2J\t\"\n");
	CU_ASSERT(stat_says(&agent, "700  \\x1b[2J\\x09\"\\x0a\n"));
}

TEST(a_core_says_that_it_cannot_count_other_events)
{
	AUTO_AGENT struct fake_agent agent;

	count_faults(&agent);
	CU_ASSERT(says(&agent, &command_pmu_stat, "-e cs",
		       "--events has no effect"));
}

struct starving {
	struct fake_agent *agent;
	const struct command *command;
	const char *line;
};

/* Text has no flag for a loss, so there any new warning admits one. */
static bool run_starved(void *context, struct text *answer)
{
	const struct starving *starving = context;
	struct text *printed = &starving->agent->printed;
	struct error err;

	if (!fake_agent_run(starving->agent, starving->command, starving->line,
			    &err))
		return false;
	*answer = *printed;
	*printed = (struct text){ 0 };
	return !strstr(text_string(answer), "\"complete\": false") &&
	       !strstr(text_string(answer), "warning: ");
}

static void starve(struct fake_agent *agent, const struct command *command,
		   const char *line)
{
	starve_each(run_starved, &(struct starving){ agent, command, line });
}

TEST(pmu_stat_admits_any_lack_of_memory)
{
	AUTO_AGENT struct fake_agent agent;
	AUTO_SYSFS struct fake_sysfs sysfs;
	AUTO_TEXT struct text line = { 0 };
	struct table *table = count_faults(&agent);

	add_row(table, ROW_ENDED, 0x5000, 50)->start = FAKE_CODE;
	for (enum row_kind kind = ROW_THREAD; kind <= ROW_INTERVAL; kind++)
		add_row(table, kind, 1, 700);
	fake_sysfs_init(&sysfs);
	fake_sysfs_write(&sysfs,
			 "{\"MetricName\": \"rate\", \"MetricGroup\": \"a;b\", "
			 "\"MetricExpr\": \"page-faults / duration_time\"}",
			 "metrics.json");
	text_printf(&line, "--json --metrics-file %s -M b", sysfs.path);
	starve(&agent, &command_pmu_stat, text_string(&line));
	starve(&agent, &command_pmu_stat, "");
}

TEST(pmu_record_admits_any_lack_of_memory)
{
	/* A load in `ping` at the time 150, with a latency and an address. */
	static const char load[] =
		"\xb0\xb0\0\x40\0\0\0\0\x80\x98\x05\0"
		"\xb2\x08\0\0\0\0\0\0\0\x71\x96\0\0\0\0\0\0\0";
	AUTO_AGENT struct fake_agent agent;

	count_faults(&agent);
	starve(&agent, &fake_agent_record, "--json --raw");
	text_add_bytes(&agent.spe, load, sizeof(load) - 1);
	CU_ASSERT(says(&agent, &fake_agent_record, "--raw", "in ping"));
	starve(&agent, &fake_agent_record, "--json --raw");
	starve(&agent, &fake_agent_record, "");
}

/* Without libpfm4, the list is never complete. */
#ifdef HAVE_LIBPFM
TEST(pmu_list_admits_any_lack_of_memory)
{
	AUTO_AGENT struct fake_agent agent;
	AUTO_SYSFS struct fake_sysfs sysfs;

	count_faults(&agent);
	fake_sysfs_init(&sysfs);
	fake_sysfs_set(&sysfs, "soft", "type", "1");
	fake_sysfs_set(&sysfs, "soft", "events/ipc", "config=2");
	fake_sysfs_write(&sysfs, "0", "kernel/tracing/events/a/ipc/id");
	starve(&agent, &command_pmu_list, "--json ipc");
}
#endif

#ifdef HAVE_LIBIPT
enum {
	PACKETS_AT = 0x410 /* in the stored trace */
};

struct saved {
	struct fake_agent agent;
	struct text bytes, line;
	int fd;
};

static void saved_init(struct saved *saved)
{
	*saved = (struct saved){ .fd = -1 };
	count_faults(&saved->agent);
	stored_load("trace-1.hex", &saved->bytes);
}

static void saved_fini(struct saved *saved)
{
	close_indirect(&saved->fd);
	text_fini(&saved->line);
	text_fini(&saved->bytes);
	fake_agent_fini(&saved->agent);
}

/* The arguments that decode its bytes. */
static const char *input(struct saved *saved, const char *options)
{
	char path[FILE_OWN_PATH_MAX] = "";

	close_indirect(&saved->fd);
	saved->fd = file_in_memory(saved->bytes.data, saved->bytes.length, path,
				   IGNORE_ERROR);
	text_clear(&saved->line);
	text_printf(&saved->line, "--input %s %s", path, options);
	return text_string(&saved->line);
}

static bool trace_says(struct saved *saved, const char *options,
		       const char *part)
{
	return says(&saved->agent, &command_pmu_trace, input(saved, options),
		    part);
}

/* Put its packets in an AUX history, as those of the two workers in turn. */
static void record_packets(struct saved *saved)
{
	struct table *table = fake_agent_table(&saved->agent);
	struct aux_history *history =
		(void *)table_row(table, table->row_count);
	const uint64_t *coros = saved->agent.runtime.coros;

	table->aux_histories =
		FAKE_AGENT_TABLE + table_size(1, table->row_count);
	table->aux_history_count = history->tid = history->is_marked = 1;
	table->aux_history_size = 128;
	aux_history_add_bytes(history, table->aux_history_size,
			      saved->bytes.data + PACKETS_AT,
			      saved->bytes.length - PACKETS_AT);
	for (uint64_t n = 1; n <= 2; n++)
		aux_history_add_mark(history, table->aux_history_size,
				     (struct aux_history_mark){ n, 10 * n,
								coros[n] - 256,
								coros[3 - n] });
}

/* A core's trace always has one warning, so it takes two to admit a loss. */
static bool trace_starved(void *context, struct text *answer)
{
	struct fake_agent *agent = context;
	struct error err;

	if (!fake_agent_run(agent, &command_pmu_trace,
			    "--save /dev/null --chrome /dev/null", &err))
		return false;
	*answer = agent->printed;
	agent->printed = (struct text){ 0 };

	const char *warning = strstr(text_string(answer), "warning: ");

	return warning && !strstr(warning + 1, "warning: ");
}

TEST(pmu_trace_admits_any_lack_of_memory)
{
	CLEANUP(saved_fini) struct saved saved;

	saved_init(&saved);
	starve(&saved.agent, &command_pmu_trace, input(&saved, "--json"));
	record_packets(&saved);
	CU_ASSERT(says(&saved.agent, &command_pmu_trace, "", "in 3 slices"));
	starve_each(trace_starved, &saved.agent);
}

TEST(aux_histories_cannot_claim_more_memory_than_an_agent_has)
{
	AUTO_AGENT struct fake_agent agent;
	struct table *table = count_faults(&agent);

	table->aux_histories = FAKE_MEMORY;
	table->aux_history_count = TABLE_AUX_THREADS_MAX;
	table->aux_history_size = 1 << 28;
	CU_ASSERT(says(&agent, &command_pmu_trace, "", "table is damaged"));
}

TEST(a_trace_that_has_its_files_leaves_the_target_alone)
{
	CLEANUP(saved_fini) struct saved saved;

	saved_init(&saved);
	CU_ASSERT(trace_says(&saved, "", "in 3 slices"));
	CU_ASSERT_EQUAL(saved.agent.attach_count, 0);
}

/* A trace of one module, which is at PATH, and of no thread. */
static void name_module(struct saved *saved, const char *path)
{
	enum { PATH_AT = 0x58 };
	static const uint64_t rest[] = { 0, 8, 0x1d, 0, 0, 0 };

	saved->bytes.length = PATH_AT;
	text_add_uint(&saved->bytes, 8, false, strlen(path));
	text_add(&saved->bytes, path);
	for (size_t i = 0; i < COUNT_OF(rest); i++)
		text_add_uint(&saved->bytes, 8, false, rest[i]);
}

TEST(a_fifo_that_a_trace_names_is_not_opened)
{
	CLEANUP(saved_fini) struct saved saved;
	AUTO_SYSFS struct fake_sysfs directory;
	AUTO_CLOSE int watcher = inotify_init1(IN_NONBLOCK);
	char event[sizeof(struct inotify_event)];

	saved_init(&saved);
	fake_sysfs_init(&directory);
	fake_sysfs_write(&directory, "", "fifo");
	REQUIRE(unlink(directory.path) == 0 &&
		mkfifo(directory.path, 0600) == 0 &&
		inotify_add_watch(watcher, directory.path, IN_OPEN) >= 0);
	name_module(&saved, directory.path);
	CU_ASSERT(trace_says(&saved, "", "the code of the switch is missing"));
	CU_ASSERT(read(watcher, event, sizeof(event)) < 0);
	CU_ASSERT_EQUAL(saved.agent.attach_count, 1);
}

TEST(a_trace_is_not_saved_again_under_a_new_checksum)
{
	CLEANUP(saved_fini) struct saved saved;

	saved_init(&saved);
	CU_ASSERT(trace_says(&saved, "--save /dev/null", "does not go with"));
}

TEST(a_huge_trace_is_not_read)
{
	CLEANUP(saved_fini) struct saved saved;

	saved_init(&saved);

	const char *line = input(&saved, "");

	REQUIRE(ftruncate(saved.fd, (off_t)1 << 41) == 0);
	CU_ASSERT(says(&saved.agent, &command_pmu_trace, line, "larger than"));
}

TEST(endless_loops_cannot_make_decoding_endless)
{
	enum {
		CODE_AT = 0x130,
		START_SIZE =
			0x25, /* a PSB, and the packet that leads to `ping` */
		LOOPS = 40,
	};
	CLEANUP(saved_fini) struct saved saved;
	char psb[START_SIZE + 2] = { [START_SIZE] = 0x3a, 0x3a }; /* branches */

	saved_init(&saved);
	memcpy(saved.bytes.data + CODE_AT, "\xeb\xfe", 2);
	memcpy(psb, saved.bytes.data + PACKETS_AT, START_SIZE);
	saved.bytes.length = PACKETS_AT - 8;
	text_add_uint(&saved.bytes, 8, false, LOOPS * sizeof(psb));
	for (int i = 0; i < LOOPS; i++)
		text_add_bytes(&saved.bytes, psb, sizeof(psb));
	CU_ASSERT(trace_says(&saved, "", "too long to decode"));
	CU_ASSERT(trace_says(&saved, "", "in 0 slices"));
}
#endif
