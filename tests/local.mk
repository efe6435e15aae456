# A directory that the build has too would bring its objects into the tarball.
EXTRA_DIST += tests/conftest.py tests/pytest.ini tests/e2e tests/fixtures \
	tests/matrix tests/samples tests/tools \
	$(srcdir)/tests/bench/*.py $(srcdir)/tests/fuzz/*.py \
	$(srcdir)/tests/fuzz/*.seeds

check_PROGRAMS = tests/bench/floor

check_PROGRAMS += tests/bench/decode
tests_bench_decode_LDADD = libcore.la

check_PROGRAMS += tests/model/stepper
tests_model_stepper_LDADD = libcore.la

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
	tests/unit/fake.c \
	tests/unit/fake.h \
	tests/unit/fake_agent.c \
	tests/unit/fake_agent.h \
	tests/unit/fake_debug.c \
	tests/unit/fake_debug.h \
	tests/unit/fake_file.c \
	tests/unit/fake_file.h \
	tests/unit/fake_heap.c \
	tests/unit/fake_heap.h \
	tests/unit/fake_runtime.c \
	tests/unit/fake_runtime.h \
	tests/unit/fake_server.c \
	tests/unit/fake_server.h \
	tests/unit/fake_sysfs.c \
	tests/unit/fake_sysfs.h \
	tests/unit/starve.c \
	tests/unit/starve.h \
	tests/unit/stored.c \
	tests/unit/stored.h \
	tests/unit/test_allocators.c \
	tests/unit/test_args.c \
	tests/unit/test_bpf.c \
	tests/unit/test_containers.c \
	tests/unit/test_core.c \
	tests/unit/test_debuginfo.c \
	tests/unit/test_events.c \
	tests/unit/test_metrics.c \
	tests/unit/test_pmu_commands.c \
	tests/unit/test_proc_status.c \
	tests/unit/test_profile.c \
	tests/unit/test_ring.c \
	tests/unit/test_scan.c \
	tests/unit/test_server.c \
	tests/unit/test_shape.c \
	tests/unit/test_snapshot.c \
	tests/unit/test_spe.c \
	tests/unit/test_starved.c \
	tests/unit/test_table.c \
	tests/unit/test_tally.c \
	tests/unit/test_text.c \
	tests/unit/test_trace.c \
	tests/unit/test_unwind.c \
	tests/unit/unit.c \
	tests/unit/unit.h
tests_unit_unit_CPPFLAGS = $(AM_CPPFLAGS) \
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
	tests/fuzz/fuzz.h \
	tests/fuzz/heap.c \
	tests/fuzz/pmu_answer.c \
	tests/fuzz/pmu_answer.h \
	tests/fuzz/saved_trace.c \
	tests/fuzz/scene.c \
	tests/fuzz/scene.h \
	tests/fuzz/spe.c \
	tests/fuzz/table.c \
	tests/fuzz/unwind_rules.c
tests_fuzz_fuzz_SOURCES = $(fuzz_sources) src/shell/invocation.c \
	tests/unit/fake.c tests/unit/fake_runtime.c tests/unit/fake_sysfs.c \
	tests/unit/fake_agent.c tests/unit/fake_file.c tests/unit/fake_heap.c \
	tests/unit/fake_server.c tests/unit/fake_debug.c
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
