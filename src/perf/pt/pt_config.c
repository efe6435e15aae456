#include "perf/pt/pt_config.h"

#include "perf/collector/aux_history.h"
#include "perf/event/device.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

_Static_assert(PT_RECORDER_SIZE <=
		       AUX_HISTORIES_SIZE_MAX / TABLE_AUX_THREADS_MAX,
	       "a reader must accept the flight recorder's AUX histories");

static const char DEVICE[] = SYSFS_DEVICES "/intel_pt";

bool pt_config_parse(struct pt_terms *terms, const char *text,
		     struct error *err)
{
	const struct {
		const char *key;
		uint64_t *value, max;
	} known[] = { { "noretcomp", &terms->noretcomp, 1 },
		      { "mtc", &terms->mtc, 1 },
		      { "cyc", &terms->cyc, 1 },
		      { "psb_period", &terms->psb_period, 15 } };
	struct terms given = { 0 };

	/*
	 * By default, do not compress returns: after a switch, they do not
	 * match the CPU's own stack of calls. And write PSBs as often as
	 * possible: each has a timestamp, which checks the coroutine that we
	 * gave its slice.
	 */
	*terms = (struct pt_terms){ .noretcomp = 1 };
	if (text && !terms_parse(&given, text, err))
		return false;
	array_each (term, &given) {
		size_t i = 0;

		while (i < COUNT_OF(known) &&
		       !string_is(term->key, known[i].key))
			i++;
		if (i == COUNT_OF(known))
			return error_usage(err,
					   "--config takes noretcomp, mtc, cyc "
					   "and psb_period, not \"%s\"",
					   term->key);
		if (!term_number(term, known[i].value, err))
			return false;
		if (*known[i].value > known[i].max)
			return error_usage(err, "%s is at most %" PRIu64,
					   term->key, known[i].max);
	}
	return true;
}

bool pt_config_check(const struct plan *plan, const struct view *view,
		     struct error *err)
{
	if (!view->snapshot)
		return error_set(err, "%s", view->why_not.text);
	if (view->target->arch != &arch_x86_64)
		return error_set(
			err,
			"only x86-64 programs can be traced; pmu_record samples any");
	if (!plan->runtime.switch_at)
		return error_set(
			err,
			"a trace is split into slices at the symbol %s, which "
			"the program lacks; use a build that is not stripped",
			coro_functions[FUNCTION_SWITCH]);
	return plan->runtime.scheduler_count ||
	       error_set(err, "no scheduler's thread is known; see st_info");
}

/* The kernel gives these in hexadecimal. */
static uint64_t capability(int device, const char *name)
{
	char text[32];

	return sysfs_read(device, text, sizeof(text), "caps/%s", name)
		       ? strtoull(text, NULL, 16)
		       : 0;
}

static bool check_capabilities(int device, const struct pt_terms *terms,
			       struct error *err)
{
	const char *lacking = NULL;

	if (terms->mtc && !capability(device, "mtc"))
		lacking = "mtc";
	else if (terms->cyc && !capability(device, "psb_cyc"))
		lacking = "cyc";
	else if (terms->psb_period &&
		 !(capability(device, "psb_periods") >> terms->psb_period & 1))
		lacking = "that psb_period";
	return !lacking ||
	       error_set(
		       err,
		       "this CPU's Intel PT lacks %s; leave it out of --config",
		       lacking);
}

static void write_terms(int device, const struct pt_terms *terms,
			struct text *out)
{
	/* Use the longest MTC period, since we do not need these packets. */
	uint64_t periods = capability(device, "mtc_periods") | 1;
	char format[64];

	text_printf(out, "tsc,noretcomp=%" PRIu64, terms->noretcomp);

	/* Kernels without the term always trace branches. */
	if (sysfs_read(device, format, sizeof(format), "format/pt"))
		text_add(out, ",pt,branch");
	if (terms->mtc)
		text_printf(out, ",mtc,mtc_period=%d",
			    63 - __builtin_clzll(periods));
	if (terms->cyc)
		text_add(out, ",cyc");
	if (terms->psb_period)
		text_printf(out, ",psb_period=%" PRIu64, terms->psb_period);
}

bool pt_config_plan(struct plan *plan, const struct pt_terms *terms,
		    size_t aux_history_size, struct warnings *warnings,
		    struct error *err)
{
	AUTO_CLOSE int device = sysfs_open(DEVICE);
	CLEANUP(event_fini) struct event event = { 0 };
	AUTO_TEXT struct text text = { 0 };
	struct terms parsed;

	if (device < 0)
		return error_set(err,
				 "this machine has no Intel PT, like most "
				 "virtual ones; `pmu_trace --source step` "
				 "needs none, but slows the program greatly");
	write_terms(device, terms, &text);
	if (text.failed)
		return error_no_memory(err);
	if (!check_capabilities(device, terms, err) ||
	    !terms_parse(&parsed, text_string(&text), err) ||
	    !device_resolve(&event, path_name(DEVICE), &parsed, err))
		return false;
	if (!event.parts.count)
		return error_set(err, "%s", event.absent);
	plan->aux = (struct plan_aux){ .how = *event.parts.items,
				       .user_only = true,
				       .aux_history_size = aux_history_size,
				       .tid_count = MIN(
					       plan->runtime.scheduler_count,
					       TABLE_AUX_THREADS_MAX) };
	if (plan->aux.tid_count < plan->runtime.scheduler_count)
		warnings_add_damage(
			warnings,
			"only the first %u of %u schedulers are traced",
			plan->aux.tid_count, plan->runtime.scheduler_count);
	memcpy(plan->aux.tids, plan->runtime.schedulers,
	       sizeof(plan->aux.tids));
	return true;
}

uint32_t pt_config_cpu(void)
{
	unsigned signature = 0;

#ifdef __x86_64__
	unsigned other;

	__get_cpuid(1, &signature, &other, &other, &other);
#endif
	return signature;
}
