#include "unit.h"

#include "base/text.h"
#include "fake_sysfs.h"
#include "perf/event/metric.h"

#include <math.h>

struct scene {
	struct fake_sysfs sysfs;
	struct metrics metrics;
	struct events events;
	struct error err;
};

#define AUTO_SCENE CLEANUP(scene_fini)

static void scene_init(struct scene *scene)
{
	*scene = (struct scene){ 0 };
	fake_sysfs_init(&scene->sysfs);
	CU_ASSERT(metrics_init(&scene->metrics, &scene->err));
}

static void scene_fini(struct scene *scene)
{
	events_fini(&scene->events);
	metrics_fini(&scene->metrics);
	fake_sysfs_fini(&scene->sysfs);
}

static bool load(struct scene *scene, const char *json)
{
	fake_sysfs_write(&scene->sysfs, json, "metrics.json");
	return metrics_load(&scene->metrics, scene->sysfs.path, &scene->err);
}

static bool define(struct scene *scene, const char *name, const char *formula)
{
	AUTO_TEXT struct text json = { 0 };

	text_printf(&json, "{\"MetricName\": \"%s\", \"MetricExpr\": ", name);
	text_add_json(&json, formula);
	text_add(&json, "}");
	return load(scene, text_string(&json));
}

/* The events count 100, 200 and so on, but major-faults is not counted. */
static double look_up(const void *context, const char *name)
{
	const struct events *events = context;

	for (size_t i = 0; i < events->list.count; i++)
		if (string_is(events->list.items[i].name, name))
			return string_is(name, "major-faults")
				       ? NAN
				       : 100 * (double)(i + 1);
	CU_FAIL("an event is looked up that was never added");
	return NAN;
}

/* Over two seconds. An error gives infinity, which no metric does. */
static double value_of(struct scene *scene, const char *name)
{
	const struct metric *metric = metrics_find(&scene->metrics, name);
	double value;

	events_fini(&scene->events);
	if (!metric || !metric_add_events(&scene->metrics, metric,
					  &scene->events, &scene->err))
		return INFINITY;
	CU_ASSERT(metric_evaluate(&scene->metrics, metric, 2, look_up,
				  &scene->events, &value, &scene->err));
	return value;
}

static double compute(struct scene *scene, const char *formula)
{
	return define(scene, "m", formula) ? value_of(scene, "m") : INFINITY;
}

static bool fails_with(struct scene *scene, const char *formula,
		       const char *message)
{
	return isinf(compute(scene, formula)) &&
	       strstr(scene->err.text, message);
}

static bool is_refused(struct scene *scene, const char *json,
		       const char *message)
{
	return !load(scene, json) && strstr(scene->err.text, message);
}

TEST(built_in_metrics_have_their_units)
{
	AUTO_SCENE struct scene scene;

	scene_init(&scene);
	fake_sysfs_add_ddrc(&scene.sysfs, "hisi_sccl1_ddrc0", "20", "0");
	fake_sysfs_add_ddrc(&scene.sysfs, "hisi_sccl3_ddrc0", "21", "24");
	CU_ASSERT(value_of(&scene, "ipc") == 100.0 / 200);
	CU_ASSERT_DOUBLE_EQUAL(value_of(&scene, "ddrc_read_bandwidth"),
			       100 * 32 / 2e6, 1e-12);
	REQUIRE(scene.events.list.count == 1);
	REQUIRE(scene.events.list.items->parts.count == 2);
	CU_ASSERT(scene.events.list.items->parts.items[1].config[0] == 1);
}

TEST(arithmetic_is_as_in_c)
{
	AUTO_SCENE struct scene scene;

	scene_init(&scene);
#define AS_IN_C(formula) CU_ASSERT(compute(&scene, #formula) == (formula))
	AS_IN_C(1 + 2 * 3 - 4 - 5);
	AS_IN_C(64 / 4.0 / 2 * -(1.5e1 - -.5));
	AS_IN_C(17 % 5 * 2);
	AS_IN_C((1 + 1 < 3) + (2 >= 3) * 2 + (2 == 1 + 1) * 4 + (1 > 0) * 8);
	AS_IN_C((1 | 0) + (1 & 0) * 2 + (0 ^ 1) * 4 + (3 <= 2) + (1 != 2) * 8);
	CU_ASSERT(compute(&scene, "min(1, 2) + max(10, 20)") == 21);
	CU_ASSERT(compute(&scene, "1 if 0 else 2 if 3 > 2 else 4") == 2);
	CU_ASSERT(compute(&scene, "d_ratio(1, 0) + d_ratio(1, 4)") == 0.25);
}

TEST(what_cannot_be_known_is_not_a_number)
{
	static const char *const formulas[] = {
		"1 / 0",
		"1 % 0.5",
		"1e300 % 7",
		"1e300 * 1e300",
		"max(major-faults, 1)",
		"major-faults > 1",
		"d_ratio(major-faults, 0)",
		"1 if major-faults else 2",
	};
	AUTO_SCENE struct scene scene;

	scene_init(&scene);
	for (size_t i = 0; i < COUNT_OF(formulas); i++)
		CU_ASSERT(isnan(compute(&scene, formulas[i])));
}

TEST(names_are_looked_up_as_they_were_added)
{
	AUTO_SCENE struct scene scene;

	scene_init(&scene);
	CU_ASSERT(compute(&scene, "cpu@event\\=1\\,name\\=x@u/duration_time") ==
		  50);
	CU_ASSERT_STRING_EQUAL(scene.events.list.items->name,
			       "cpu/event=1,name=x/u");
	CU_ASSERT(compute(&scene, "task\\-clock + task-clock-cs:k") == 0);
	CU_ASSERT(compute(&scene, "r1 if cs > 1 else r2") == 200);
	CU_ASSERT(scene.events.list.count == 3);
}

TEST(a_constant_condition_needs_only_its_side)
{
	AUTO_SCENE struct scene scene;

	scene_init(&scene);
	fake_sysfs_write(&scene.sysfs, "0-7", "devices/system/cpu/present");
	fake_sysfs_write(&scene.sysfs, "0-2", "devices/system/cpu/online");
	for (int cpu = 0; cpu < 3; cpu++)
		fake_sysfs_write(
			&scene.sysfs, cpu < 2 ? "0-1" : "2",
			"devices/system/cpu/cpu%d/topology/core_siblings_list",
			cpu);
	CU_ASSERT(compute(&scene, "#num_cpus * 10 + #num_packages") == 82);
	CU_ASSERT(compute(&scene, "no_event if #SMT_on else cs") == 100);
}

TEST(metrics_use_each_other_but_not_themselves)
{
	AUTO_SCENE struct scene scene;
	AUTO_TEXT struct text name = { 0 };
	AUTO_TEXT struct text formula = { 0 };

	scene_init(&scene);
	CU_ASSERT(define(&scene, "Instructions", "7"));
	CU_ASSERT(compute(&scene, "1 / IPC") == 2);
	CU_ASSERT(define(&scene, "other", "m + 1"));
	CU_ASSERT(fails_with(&scene, "other", "in terms of itself"));
	CU_ASSERT(define(&scene, "d0", "1"));
	for (int i = 1; i <= 60; i++) {
		text_clear(&name);
		text_clear(&formula);
		text_printf(&name, "d%d", i);
		text_printf(&formula, "d%d + d%d", i - 1, i - 1);
		CU_ASSERT(define(&scene, name.data, formula.data));
	}
	CU_ASSERT(value_of(&scene, "d60") == 0x1p60);
}

TEST(mistakes_in_an_expression_are_named)
{
	AUTO_SCENE struct scene scene;
	AUTO_TEXT struct text deep = { 0 };
	AUTO_TEXT struct text wide = { 0 };

	scene_init(&scene);
	CU_ASSERT(
		fails_with(&scene, "(1 + 2", "m: the expression ends before"));
	CU_ASSERT(fails_with(&scene, "1,5", "an operator before `,5`"));
	CU_ASSERT(fails_with(&scene, "1 if 2", "`else`"));
	CU_ASSERT(fails_with(&scene, "sqrt(2)", "no function sqrt"));
	CU_ASSERT(fails_with(&scene, "#slots", "#slots is not known"));
	CU_ASSERT(fails_with(&scene, "cycels", "did you mean cycles?"));
	for (int i = 0; i < 2000; i++) {
		text_add(&deep, "(");
		text_add(&wide, i ? "+1" : "1");
	}
	CU_ASSERT(fails_with(&scene, deep.data, "nested more than"));
	CU_ASSERT(fails_with(&scene, wide.data, "nested more than"));
}

static const char sample[] =
	"\xef\xbb\xbf[{\"EventName\": \"x\", \"a\": [-0.5e+1, true, {}]},\r\n"
	" {\"MetricName\": \"ipc\", \"MetricExpr\": \"cs \\/ 400\",\r\n"
	"  \"MetricGroup\": \"One; Two\", \"ScaleUnit\": \"100%\",\r\n"
	"  \"BriefDescription\": \"\\u00b5\\ud83d\\ude00\\n\\\"\"}]";

TEST(a_file_replaces_a_metric_of_the_same_name)
{
	AUTO_SCENE struct scene scene;

	scene_init(&scene);
	REQUIRE(load(&scene, sample));

	const struct metric *metric = metrics_find(&scene.metrics, "IPC");

	CU_ASSERT(value_of(&scene, "IPC") == 25 && !metric->built_in);
	CU_ASSERT_STRING_EQUAL(metric->unit, "%");
	CU_ASSERT_STRING_EQUAL(metric->description, "\u00b5\U0001f600\n\"");
	CU_ASSERT(metric_is_called(metric, "two"));
	CU_ASSERT_FALSE(metric_is_called(metric, "tw"));
}

TEST(mistakes_in_a_file_name_their_place)
{
	AUTO_SCENE struct scene scene;
	char deep[5000] = "";

	scene_init(&scene);
	CU_ASSERT(is_refused(&scene, "[\r\n1,\r\n]", "line 3: invalid JSON"));
	CU_ASSERT(is_refused(&scene, "[\n\"a\\-b\"]", "line 2: invalid JSON"));
	CU_ASSERT(is_refused(&scene, "[01]", "near '0'"));
	CU_ASSERT(is_refused(&scene, "[\"\\ud800\"]", "invalid Unicode"));
	CU_ASSERT(is_refused(&scene, "{} {}", "end of file expected"));
	CU_ASSERT(is_refused(&scene, "[]", "there is no metric"));
	CU_ASSERT(
		is_refused(&scene, "{\"MetricExpr\": \"1\"}", "a MetricName"));
	CU_ASSERT(is_refused(&scene, "[{}, {\"MetricExpr\": 1}]",
			     "entry 2: Metric"));
	CU_ASSERT(is_refused(&scene,
			     "{\"MetricName\": \"a\", \"MetricExpr\": \"1\", "
			     "\"ScaleUnit\": \"1,5MB\"}",
			     "ScaleUnit must be"));
	CU_ASSERT(is_refused(&scene, memset(deep, '[', 4999), "depth"));
	REQUIRE(truncate(scene.sysfs.path, 5 << 20) == 0);
	CU_ASSERT(!metrics_load(&scene.metrics, scene.sysfs.path, &scene.err) &&
		  strstr(scene.err.text, "larger than"));
}

TEST(any_file_or_expression_works_or_is_a_usage_error)
{
	static const char *const pieces[] = {
		"(", ")", "-",	  "/",	    "%",    "1",  ".",	 "cs",
		"@", ",", " if ", " else ", "min(", "\\", "IPC", "#",
	};
	AUTO_SCENE struct scene scene;

	scene_init(&scene);
	for (int round = 0; round < 2000; round++) {
		char formula[64] = "";
		char json[sizeof(sample)];

		for (char *end = formula; end - formula <= round % 16;)
			end = stpcpy(end,
				     pieces[unit_random() % COUNT_OF(pieces)]);
		CU_ASSERT(!isinf(compute(&scene, formula)) ||
			  scene.err.kind == ERROR_USAGE);
		memcpy(json, sample, sizeof(json));
		json[unit_random() % strlen(sample)] = (char)unit_random();
		CU_ASSERT(load(&scene, json) || scene.err.kind == ERROR_USAGE);
	}
}
