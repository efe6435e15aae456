/* The options, warnings and parts of rows that the pmu commands share. */
#pragma once

#include "commands/command.h"
#include "commands/coro/filter.h"
#include "perf/window/session.h"

/* clang-format off */
#define PMU_OPTION_EVENTS \
	{ "events", "EVENTS", "Events by perf's names, such as `{a,b},c`.", 'e' }
#define PMU_OPTION_DURATION \
	{ "duration", "DURATION", "How long the program runs; 2s by default." }
#define PMU_OPTIONS_PLACE \
	{ "all-cpus", NULL, "The whole system, not only the program.", 'a' }, \
	{ "cpu", "LIST", "Only on these CPUs, such as 0-3,8.", 'C' }
/* clang-format on */

/* Add each -e to EVENTS, unless that is NULL. Set PLAN's duration and CPUs. */
bool pmu_parse(const struct request *request, struct events *events,
	       struct plan *plan, struct error *err);

/* How many rows to show, by --limit: all in JSON, and a screenful in text. */
bool pmu_parse_limit(const struct request *request, uint64_t *out,
		     struct error *err);

/* A session for REQUEST's frontend. The caller must call session_init. */
struct session pmu_session(struct request *request);

/* Add to OUT, by address, the coroutines of VIEW that pass FILTER. */
bool pmu_choose(struct view *view, const struct filter *filter, struct map *out,
		struct error *err);

/* Warn of whatever TABLE has lost or left out. */
void pmu_warn(struct request *request, const struct table *table);

/* Warn if the kernel's limit is below our default sample rate. */
void pmu_warn_of_rate(struct request *request);

/* Whether an event was counted. */
struct event_status {
	const struct table_event *event;
	const char *label;  /* `counted`, `not counted`, `not supported` ... */
	const char *remedy; /* NULL unless it could not be opened */
};

/* EVENTS, which may be empty, are those that the user asked for. */
struct event_status pmu_event_status(const struct table_event *event,
				     const struct events *events);

/* Add its keys to the object that is open. */
void pmu_emit_event_status(struct event_status status, struct emitter *to);

/* A coroutine's start function. */
struct start_function {
	enum coro_kind kind;
	uint64_t address;
	const char *name; /* may be NULL */
};

struct start_function pmu_start_function(struct view *view, enum coro_kind kind,
					 uint64_t address);

/* Write `main`, `idle`, the name, or else the address. */
void pmu_write_start(struct start_function start, struct text *out);

/* Add the keys "kind" and "start". */
void pmu_emit_start(struct start_function start, struct emitter *to);

/* Write NUMBER as `1,234,567`. */
void pmu_write_number(uint64_t number, struct text *out);
