#include "diagnose/observe.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "watch/watch.h"

enum {
	TURN_US = 1000, /* what one coroutine may need on a busy server */
	ROUND_MAX_US = 3000000,
	LONGEST_US = 500000, /* for a burst on a busy server, as of accepts */
	BUSY_US = 70000,     /* for a scheduler that does look for events */
	STEP_US = 4000,
	RESTS_MIN =
		3, /* looks that find it waiting, which show that it is well */
};

uint64_t observe_round_us(const struct scheduler *scheduler)
{
	return MIN(HOG_US + scheduler->count * TURN_US, ROUND_MAX_US);
}

static uint64_t patience_us(const struct scheduler *scheduler,
			    const struct observation *seen)
{
	uint64_t round = observe_round_us(scheduler);
	uint64_t late = observe_late_us(scheduler);

	if (seen->looks - seen->busy >= MAX(RESTS_MIN, seen->looks / 8))
		return 0;
	if (seen->rounds)
		return BUSY_US;
	return round <= late + HOG_US ? HOG_US : MIN(round - late, LONGEST_US);
}

static void add_interval(struct watch *watch, struct observation *observations,
			 struct map *totals)
{
	struct map runs;

	watch_end_interval(watch, &runs);
	for (size_t i = 0; i < watch->schedulers.count; i++) {
		const struct scheduler_load *load =
			&watch->schedulers.items[i].load;

		observations[i].looks += load->looks;
		observations[i].busy += load->busy;
		observations[i].in_idle += load->in_idle;
		observations[i].rounds += load->rounds;
	}
	map_each (entry, &runs) {
		const struct run_count *count = entry->value;
		struct run_count *total =
			map_get(totals, entry->key)
				?: map_put_new(totals, entry->key,
					       sizeof(*total));

		if (total)
			*total = (struct run_count){
				.looks = total->looks + count->looks,
				.scheduler = count->scheduler
			};
	}
	map_fini(&runs, free);
}

static void keep_busiest(struct observation *seen, uint64_t address,
			 uint64_t looks)
{
	struct observed_run run = { address, looks };

	seen->coroutines++;
	for (size_t i = 0; i < COUNT_OF(seen->busiest); i++)
		if (run.looks > seen->busiest[i].looks) {
			struct observed_run lesser = seen->busiest[i];

			seen->busiest[i] = run;
			run = lesser;
		}
}

void observe_schedulers(struct checks *checks)
{
	const struct runtime *runtime = &checks->snapshot->runtime;
	CLEANUP(watch_fini) struct watch watch = { 0 };
	struct map totals = { 0 };

	if (!runtime->target->running_now ||
	    !watch_init(&watch, checks->snapshot, (struct watch_options){ 0 },
			IGNORE_ERROR))
		return;
	checks->observations = calloc(runtime->schedulers.count,
				      sizeof(*checks->observations));
	if (!no_memory_unless(checks->observations) ||
	    !watch_start(&watch, IGNORE_ERROR))
		return;
	for (bool goes_on = true;
	     goes_on && !interrupt_pending && !watch_has_ended(&watch);) {
		usleep(STEP_US);
		add_interval(&watch, checks->observations, &totals);
		goes_on = false;
		for (size_t i = 0; i < runtime->schedulers.count; i++) {
			struct observation *seen = &checks->observations[i];

			seen->duration_us =
				(clock_now() - watch.started) / 1000;
			goes_on |= seen->duration_us <
				   patience_us(&runtime->schedulers.items[i],
					       seen);
		}
	}
	map_each (entry, &totals) {
		const struct run_count *total = entry->value;

		if (entry->key !=
		    runtime->schedulers.items[total->scheduler].idle)
			keep_busiest(&checks->observations[total->scheduler],
				     entry->key, total->looks);
	}
	map_fini(&totals, free);
}
