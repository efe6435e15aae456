/*
 * Working out a metric. Its events are found by working it out with every
 * count unknown, so the names that are added are those that are looked up.
 */
#include "perf/event/metric.h"

#include "base/interrupt.h"
#include "base/util.h"
#include "perf/event/formula.h"
#include "perf/event/generic.h"

#include <math.h>

enum {
	DEPTH_MAX = 1000 /* of operations, through other metrics too */
};

/* Without these, metrics that each use the next twice would take for ever. */
struct memo {
	const struct metric *metric;
	double value;
	bool done;
};

struct work {
	const struct metrics *metrics;
	struct events *events; /* to add to, when there is no LOOKUP */
	metric_lookup *lookup;
	const void *context;
	double seconds;
	ARRAY(struct memo) memos;
	unsigned depth;
	bool blamed; /* the error names its metric */
	struct error *err;
};

/* Of whole numbers, as in perf. */
static double remainder_of(double a, double b)
{
	if (fabs(a) >= 0x1p63 || fabs(b) >= 0x1p63 || fabs(b) < 1)
		return NAN;
	return (double)((int64_t)a % (int64_t)b);
}

static double combine(enum formula_kind kind, double a, double b)
{
	if (isnan(a) || isnan(b))
		return NAN;
	switch (kind) {
	case FORMULA_OR:
		return a != 0 || b != 0;
	case FORMULA_XOR:
		return (a != 0) != (b != 0);
	case FORMULA_AND:
		return a != 0 && b != 0;
	case FORMULA_AT_MOST:
		return a <= b;
	case FORMULA_AT_LEAST:
		return a >= b;
	case FORMULA_EQUAL:
		return a == b;
	case FORMULA_UNEQUAL:
		return a != b;
	case FORMULA_LESS:
		return a < b;
	case FORMULA_GREATER:
		return a > b;
	case FORMULA_ADD:
		return a + b;
	case FORMULA_SUBTRACT:
		return a - b;
	case FORMULA_MULTIPLY:
		return a * b;
	case FORMULA_DIVIDE:
		return b != 0 ? a / b : NAN;
	case FORMULA_REMAINDER:
		return remainder_of(a, b);
	case FORMULA_MIN:
		return a < b ? a : b;
	case FORMULA_MAX:
		return a > b ? a : b;
	case FORMULA_RATIO:
		return b != 0 ? a / b : 0;
	default:
		return NAN;
	}
}

static bool work_metric(struct work *work, const struct metric *metric,
			double *out);

static bool work_name(struct work *work, const char *name, double *out)
{
	const struct metric *other = metrics_find(work->metrics, name);

	/* Some of perf's files have a metric called Instructions. */
	if (other && !generic_event_find(name))
		return work_metric(work, other, out);
	if (string_is(name, "duration_time"))
		*out = work->seconds;
	else if (work->lookup)
		*out = work->lookup(work->context, name);
	else
		return interrupt_check(work->err) &&
		       events_add(work->events, name, work->err);
	return true;
}

static bool work_node(struct work *work, const struct formula_node *nodes,
		      unsigned index, double *out);

static bool work_operation(struct work *work, const struct formula_node *nodes,
			   const struct formula_node *node, double *out)
{
	const unsigned *operands = node->operands;
	double a;
	double b;

	if (node->kind != FORMULA_IF) {
		if (!work_node(work, nodes, operands[0], &a) ||
		    !work_node(work, nodes, operands[1], &b))
			return false;
		*out = combine(node->kind, a, b);
		return true;
	}
	if (!work_node(work, nodes, operands[1], &a))
		return false;
	if (!isnan(a))
		return work_node(work, nodes, operands[a != 0 ? 0 : 2], out);
	/* The counts will decide, so the events of both sides are needed. */
	return work_node(work, nodes, operands[0], &a) &&
	       work_node(work, nodes, operands[2], &b);
}

static bool work_node(struct work *work, const struct formula_node *nodes,
		      unsigned index, double *out)
{
	const struct formula_node *node = &nodes[index];

	*out = node->kind == FORMULA_NUMBER ? node->number : NAN;
	if (node->kind == FORMULA_NUMBER)
		return true;
	if (work->depth == DEPTH_MAX)
		return error_usage(work->err,
				   "operations and metrics are nested more "
				   "than %d deep",
				   DEPTH_MAX);
	work->depth++;

	bool ok = node->kind == FORMULA_NAME
			  ? work_name(work, node->name, out)
			  : work_operation(work, nodes, node, out);

	work->depth--;
	return ok;
}

/* Before its scale, which is how perf gives one metric to another. */
static bool work_metric(struct work *work, const struct metric *metric,
			double *out)
{
	CLEANUP(formula_fini) struct formula formula = { 0 };
	size_t slot = work->memos.count;

	array_each (memo, &work->memos) {
		if (memo->metric != metric)
			continue;
		*out = memo->value;
		return memo->done ||
		       error_usage(work->err,
				   "%s is defined in terms of itself",
				   metric->name);
	}
	if (!array_add(&work->memos, (struct memo){ .metric = metric }))
		return error_no_memory(work->err);
	if (formula_init(&formula, metric->expression, work->err) &&
	    work_node(work, formula.nodes.items, formula.nodes.count - 1,
		      out)) {
		work->memos.items[slot] = (struct memo){ metric, *out, true };
		return true;
	}
	if (!work->blamed)
		error_prefix(work->err, "metric %.200s", metric->name);
	work->blamed = true;
	return false;
}

bool metric_add_events(const struct metrics *metrics,
		       const struct metric *metric, struct events *events,
		       struct error *err)
{
	struct work work = {
		.metrics = metrics, .events = events, .seconds = NAN, .err = err
	};
	double ignored;
	bool ok = work_metric(&work, metric, &ignored);

	array_fini(&work.memos);
	return ok;
}

bool metric_evaluate(const struct metrics *metrics, const struct metric *metric,
		     double seconds, metric_lookup *lookup, const void *context,
		     double *out, struct error *err)
{
	struct work work = { .metrics = metrics,
			     .lookup = lookup,
			     .context = context,
			     .seconds = seconds,
			     .err = err };
	double value = NAN;
	bool ok = work_metric(&work, metric, &value);

	array_fini(&work.memos);
	value *= metric->scale;
	*out = ok && isfinite(value) ? value : NAN;
	return ok;
}
