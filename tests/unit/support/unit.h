/* Unit tests register themselves, in a suite named after their file. */
#pragma once

#include "base/util.h"

#include <CUnit/CUnit.h>
#include <stdint.h>

void unit_register(const char *file, const char *name, void (*test)(void));

#define TEST(name)                                                             \
	static void test_##name(void);                                         \
	__attribute__((constructor)) static void register_##name(void)         \
	{                                                                      \
		unit_register(__FILE__, #name, test_##name);                   \
	}                                                                      \
	static void test_##name(void)

/* A CU_ASSERT_FATAL that analysers can see through. */
#define REQUIRE(condition)                                                     \
	do {                                                                   \
		bool holds_ = (condition);                                     \
		CU_assertImplementation(holds_, __LINE__, #condition,          \
					__FILE__, "", CU_FALSE);               \
		if (!holds_)                                                   \
			return;                                                \
	} while (0)

/* The same sequence in every run, starting afresh in each test. */
uint64_t unit_random(void);
