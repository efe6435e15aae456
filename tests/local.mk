# A directory that the build has too would bring its objects into the tarball.
EXTRA_DIST += tests/conftest.py tests/pytest.ini tests/e2e tests/fixtures \
	tests/matrix tests/samples tests/tools \
	$(srcdir)/tests/bench/*.py $(srcdir)/tests/fuzz/*.py \
	$(srcdir)/tests/fuzz/*.seeds $(srcdir)/tests/support/*.py \
	$(srcdir)/tests/fuzz/*.h $(srcdir)/tests/unit/support/*.h

check_PROGRAMS = tests/bench/floor

check_PROGRAMS += tests/bench/decode
tests_bench_decode_LDADD = libcore.la

check_PROGRAMS += tests/support/stepper
tests_support_stepper_LDADD = libcore.la

# The core once more, under the sanitizers. One build by clang, where there is
# one, serves the unit tests and the fuzzer. Optimizing would triple its time.
sanitized = tests/libcore.a tests/unit/unit$(EXEEXT) tests/fuzz/fuzz$(EXEEXT) \
	tests/fuzz/read_core$(EXEEXT)
$(sanitized): CC = $(TEST_CC)
$(sanitized): CFLAGS = $(TEST_CFLAGS)
TEST_CFLAGS = -g -O0
sanitized_cflags = $(AM_CFLAGS) $(SANITIZE)
check_LIBRARIES = tests/libcore.a
tests_libcore_a_SOURCES = $(core_sources) $(collect_sources)
tests_libcore_a_CFLAGS = $(sanitized_cflags)
test_libraries = tests/libcore.a $(core_libraries)

if HAVE_CUNIT
check_PROGRAMS += tests/unit/unit
tests_unit_unit_SOURCES = \
	tests/unit/base/test_containers.c \
	tests/unit/base/test_text.c \
	tests/unit/commands/test_args.c \
	tests/unit/commands/test_server.c \
	tests/unit/commands/test_starved.c \
	tests/unit/coro/test_circular_list.c \
	tests/unit/coro/test_snapshot.c \
	tests/unit/debuginfo/test_debuginfo.c \
	tests/unit/export/test_profile.c \
	tests/unit/heap/test_allocators.c \
	tests/unit/inferior/test_core.c \
	tests/unit/inferior/test_memory_copy.c \
	tests/unit/inferior/test_proc_status.c \
	tests/unit/inferior/test_scan.c \
	tests/unit/perf/test_attribution.c \
	tests/unit/perf/test_bpf.c \
	tests/unit/perf/test_events.c \
	tests/unit/perf/test_metrics.c \
	tests/unit/perf/test_pmu_commands.c \
	tests/unit/perf/test_shape.c \
	tests/unit/perf/test_spe.c \
	tests/unit/perf/test_table.c \
	tests/unit/perf/test_trace.c \
	tests/unit/support/fake.c \
	tests/unit/support/fake_agent.c \
	tests/unit/support/fake_debug.c \
	tests/unit/support/fake_file.c \
	tests/unit/support/fake_heap.c \
	tests/unit/support/fake_runtime.c \
	tests/unit/support/fake_server.c \
	tests/unit/support/fake_sysfs.c \
	tests/unit/support/starve.c \
	tests/unit/support/stored.c \
	tests/unit/support/unit.c \
	tests/unit/watch/test_stall_detector.c \
	tests/unit/unwind/test_unwind.c
tests_unit_unit_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tests/unit/support \
	-DSAMPLES='"$(abs_srcdir)/tests/samples"'
tests_unit_unit_CFLAGS = $(sanitized_cflags) $(CUNIT_CFLAGS)
tests_unit_unit_LDFLAGS = -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc \
	-Wl,--wrap=reallocarray,--wrap=aligned_alloc,--wrap=strdup \
	-Wl,--wrap=strndup,--wrap=asprintf,--wrap=vasprintf
tests_unit_unit_LDADD = $(test_libraries) $(CUNIT_LIBS)
endif

check_PROGRAMS += tests/fuzz/read_core
tests_fuzz_read_core_CFLAGS = $(sanitized_cflags)
tests_fuzz_read_core_SOURCES = tests/fuzz/read_core.c
tests_fuzz_read_core_LDADD = $(test_libraries)

if HAVE_FUZZER
check_PROGRAMS += tests/fuzz/fuzz
fuzz_sources = \
	tests/fuzz/command_line.c \
	tests/fuzz/core.c \
	tests/fuzz/coroutines.c \
	tests/fuzz/events.c \
	tests/fuzz/fuzz.c \
	tests/fuzz/heap.c \
	tests/fuzz/packets.c \
	tests/fuzz/pmu_answer.c \
	tests/fuzz/saved_trace.c \
	tests/fuzz/scene.c \
	tests/fuzz/spe.c \
	tests/fuzz/table.c \
	tests/fuzz/unwind_rules.c
tests_fuzz_fuzz_SOURCES = $(fuzz_sources) src/shell/invocation.c \
	$(serve_sources) \
	tests/unit/support/fake.c \
	tests/unit/support/fake_agent.c \
	tests/unit/support/fake_debug.c \
	tests/unit/support/fake_file.c \
	tests/unit/support/fake_heap.c \
	tests/unit/support/fake_runtime.c \
	tests/unit/support/fake_server.c \
	tests/unit/support/fake_sysfs.c
tests_fuzz_fuzz_CFLAGS = $(sanitized_cflags) $(CUNIT_CFLAGS)
tests_fuzz_fuzz_LDFLAGS = -XCClinker -fsanitize=fuzzer
tests_fuzz_fuzz_LDADD = $(test_libraries) $(CUNIT_LIBS)
endif

.PHONY: test-programs check-all
# `all` would start a second make, which races this one for the same objects.
test-programs: all-am $(check_PROGRAMS)

check-local: $(check_PROGRAMS)
if HAVE_CUNIT
	tests/unit/unit
else
	@echo 'The unit tests need CUnit: install libcunit1-dev.' >&2; false
endif

# The end-to-end tests too. They need Debian's packages; see ./dev check.
check-all: test-programs
	$(srcdir)/tests/tools/run-tests $(abs_builddir) unit e2e

clean-local:
	rm -rf tests/work

dist-hook:
	find '$(distdir)' -name __pycache__ -prune -exec rm -rf {} +
