/* What pmu_stat and pmu_record share. */
#pragma once

#include "commands/command.h"
#include "perf/window/session.h"

#define PMU_OPTION_EVENTS                                                      \
	{                                                                      \
		"events", "EVENTS", "As perf names them: `{a,b},c`.", 'e'      \
	}
#define PMU_OPTION_DURATION                                                    \
	{                                                                      \
		"duration", "DURATION",                                        \
			"How long the program runs; 2s by default.", 0         \
	}
#define PMU_OPTIONS_PLACE                                                      \
	{ "all-cpus", NULL, "The whole system, not only the program.", 'a' },  \
	{                                                                      \
		"cpu", "LIST", "Only on these CPUs, such as 0-3,8.", 'C'       \
	}

/* Add the events of every -e, and set PLAN's duration and CPUs. */
bool pmu_parse(const struct request *request, struct events *events,
	       struct plan *plan, struct error *err);

/* How many rows to show, by --limit: all in JSON, and a screenful in text. */
bool pmu_parse_limit(const struct request *request, uint64_t *out,
		     struct error *err);

/* One for REQUEST's host, on which session_init is still to be called. */
struct session pmu_session(struct request *request);

/* Add the warnings that TABLE calls for. */
void pmu_warn(struct request *request, const struct table *table);

/* Say so if this machine's kernel has lowered the default rate of samples. */
void pmu_warn_of_rate(struct request *request);

/* Whether EVENT could be opened, as keys of the object that is open. */
void pmu_emit_event(const struct table_event *event,
		    const struct events *events, struct emitter *to);

/* The name of the function at START, or NULL. */
const char *pmu_start_name(struct view *view, uint64_t start);

/* `main`, `idle`, that name, or else the address. */
void pmu_write_start(struct view *view, enum coro_kind kind, uint64_t start,
		     struct text *out);

/* `1,234,567`. */
void pmu_write_number(uint64_t number, struct text *out);
