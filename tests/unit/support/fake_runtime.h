/* State Threads in a fake target, laid out as a compiler would for its ABI. */
#pragma once

#include "coro/snapshot.h"
#include "fake.h"

enum { FAKE_COROS_MAX = 32 };

struct fake_runtime {
	struct fake fake;
	struct layout layout;
	uint64_t scheduler;
	uint64_t coros[FAKE_COROS_MAX]; /* the first is idle, and runs */
	size_t count;
	struct snapshot_cache cache;
	struct snapshot snapshot;
};

#define AUTO_RUNTIME CLEANUP(fake_runtime_fini)

/* VARIANT is one of infer_variant's. */
void fake_runtime_init(struct fake_runtime *runtime, const struct arch *arch,
		       bool big_endian, unsigned variant);
void fake_runtime_fini(struct fake_runtime *runtime);

/* Add a coroutine in STATE, and return its address. */
uint64_t fake_spawn(struct fake_runtime *runtime, enum coro_state state);

/* Leave what st_thread_exit leaves. */
void fake_exit(struct fake_runtime *runtime, uint64_t coro);

/* Put LINK at the end of the list at HEAD, which is empty if it is zeroed. */
void fake_append(struct fake *fake, uint64_t head, uint64_t link);

bool fake_snapshot(struct fake_runtime *runtime, unsigned detail);
