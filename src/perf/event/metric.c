/*
 * Evaluates a metric. To find the events that it needs, we evaluate it with
 * every count unknown, and add each event name that is looked up.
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

/*
 * A metric's cached value. Without the cache, a chain of metrics that each use
 * the next one twice would take exponential time.
 */
struct memo {
	const struct metric *metric;
	double value;
	bool done;
};

struct evaluation {
	const struct metrics *metrics;
	struct events *events; /* receives the events, if LOOKUP is NULL */
	metric_lookup *lookup;
	const void *context;
	double seconds;
	ARRAY(struct memo) memos;
	unsigned depth;
	bool error_has_name; /* ERR already names the innermost metric */
	struct error *err;
};

/* The operands are truncated to integers, as in perf. */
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

static bool eval_metric(struct evaluation *eval, const struct metric *metric,
			double *out);

static bool eval_name(struct evaluation *eval, const char *name, double *out)
{
	const struct metric *other = metrics_find(eval->metrics, name);

	/* Some of perf's files have a metric called Instructions. */
	if (other && !generic_event_find(name))
		return eval_metric(eval, other, out);
	if (string_is(name, "duration_time"))
		*out = eval->seconds;
	else if (eval->lookup)
		*out = eval->lookup(eval->context, name);
	else
		return interrupt_check(eval->err) &&
		       events_add(eval->events, name, eval->err);
	return true;
}

static bool eval_node(struct evaluation *eval, const struct formula_node *nodes,
		      unsigned index, double *out);

static bool eval_operation(struct evaluation *eval,
			   const struct formula_node *nodes,
			   const struct formula_node *node, double *out)
{
	const unsigned *operands = node->operands;
	double a;
	double b;

	if (node->kind != FORMULA_IF) {
		if (!eval_node(eval, nodes, operands[0], &a) ||
		    !eval_node(eval, nodes, operands[1], &b))
			return false;
		*out = combine(node->kind, a, b);
		return true;
	}
	if (!eval_node(eval, nodes, operands[1], &a))
		return false;
	if (!isnan(a))
		return eval_node(eval, nodes, operands[a != 0 ? 0 : 2], out);
	/* The condition is unknown, so both branches need their events. */
	return eval_node(eval, nodes, operands[0], &a) &&
	       eval_node(eval, nodes, operands[2], &b);
}

static bool eval_node(struct evaluation *eval, const struct formula_node *nodes,
		      unsigned index, double *out)
{
	const struct formula_node *node = &nodes[index];

	*out = node->kind == FORMULA_NUMBER ? node->number : NAN;
	if (node->kind == FORMULA_NUMBER)
		return true;
	if (eval->depth == DEPTH_MAX)
		return error_usage(
			eval->err,
			"operations and metrics are nested more than %d deep",
			DEPTH_MAX);
	eval->depth++;

	bool ok = node->kind == FORMULA_NAME
			  ? eval_name(eval, node->name, out)
			  : eval_operation(eval, nodes, node, out);

	eval->depth--;
	return ok;
}

/* OUT is not scaled: that is how perf passes one metric to another. */
static bool eval_metric(struct evaluation *eval, const struct metric *metric,
			double *out)
{
	CLEANUP(formula_fini) struct formula formula = { 0 };
	size_t slot = eval->memos.count;

	array_each (memo, &eval->memos) {
		if (memo->metric != metric)
			continue;
		*out = memo->value;
		return memo->done ||
		       error_usage(eval->err,
				   "%s is defined in terms of itself",
				   metric->name);
	}
	if (!array_add(&eval->memos, (struct memo){ .metric = metric }))
		return error_no_memory(eval->err);
	if (formula_init(&formula, metric->expression, eval->err) &&
	    eval_node(eval, formula.nodes.items, formula.nodes.count - 1,
		      out)) {
		eval->memos.items[slot] = (struct memo){ metric, *out, true };
		return true;
	}
	if (!eval->error_has_name)
		error_prefix(eval->err, "metric %.200s", metric->name);
	eval->error_has_name = true;
	return false;
}

bool metric_add_events(const struct metrics *metrics,
		       const struct metric *metric, struct events *events,
		       struct error *err)
{
	struct evaluation eval = {
		.metrics = metrics, .events = events, .seconds = NAN, .err = err
	};
	double ignored;
	bool ok = eval_metric(&eval, metric, &ignored);

	array_fini(&eval.memos);
	return ok;
}

bool metric_evaluate(const struct metrics *metrics, const struct metric *metric,
		     double seconds, metric_lookup *lookup, const void *context,
		     double *out, struct error *err)
{
	struct evaluation eval = { .metrics = metrics,
				   .lookup = lookup,
				   .context = context,
				   .seconds = seconds,
				   .err = err };
	double value = NAN;
	bool ok = eval_metric(&eval, metric, &value);

	array_fini(&eval.memos);
	value *= metric->scale;
	*out = ok && isfinite(value) ? value : NAN;
	return ok;
}
