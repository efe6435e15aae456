"""A GDB that is too old to switch or count, as CentOS 7 and RHEL 8 have."""

import pytest

import builds
import checks
import gdbs
from debugger import functions_in, parse
from exports import GDB_HEADING, check_threads, core_at, threads_in
from heap_checks import check_everything
from old_glibc import as_on_centos_7
from paths import STARTUP
from targets import Process, Target, through_gdbserver

LIST = "show_coroutines --stacks --json"
NEEDED = "needs GDB 9.2 or later, with Python 3.6 or later"


@pytest.fixture(params=gdbs.OLD)
def gdb(request):
    return gdbs.from_conda(request.param)


@pytest.fixture(params=["live", "gcore"])
def target(request, target_of):
    return target_of(request.param, as_on_centos_7(builds.PARKED), "threads")


def test_the_start_up_file_is_silent_and_gives_the_commands(gdb):
    started = Target(None, [], [], setup=(f"source {STARTUP}",))
    assert gdb.batch(started, "help st_bt").stdout.startswith("Print a corout")


def test_without_python_it_is_silent_too(gdb, tmp_path):
    (tmp_path / "python" / "gdb").mkdir(parents=True)
    (tmp_path / "python" / "gdb" / "__init__.py").touch()
    plain, ours = (
        gdb.batch(Target(None, [f"--data-directory={tmp_path}"], [],
                         setup=setup), "help st_bt").stdout
        for setup in ((), (f"source {STARTUP}",)))
    assert ours == plain and "Undefined command" in ours


def test_commands_that_only_read_work(gdb, target):
    reader = target.actor("reader")
    listing, doctor, st_bt, choices = gdb.run(
        target, LIST, "st_doctor --json",
        f"st_bt (char *) {reader['address']:#x} + 8", "complete st_bt o")

    checks.check_listing(parse(listing), target.truth)
    assert parse(listing)["warnings"] == [] and parse(doctor)["complete"]
    source = builds.FIXTURES / "coro/waiters.c"
    for function, line in reader["calls"]:
        assert f" in {function} at {source}:{line}" in st_bt
    assert NEEDED in st_bt and "st_export" in st_bt
    assert choices == "st_bt off\n"


def test_an_export_has_each_coroutine_as_a_thread(gdb, target, tmp_path):
    path = tmp_path / "été $(id) `id`;.core"
    listing, _ = gdb.run(target, LIST, f'st_export --output "{path}"')
    output = gdb.batch(core_at(path, target),
                       "thread apply all bt 99").stdout

    check_threads(
        threads_in(output, GDB_HEADING, functions_in),
        target.truth, parse(listing))


def test_the_doctor_sees_the_crash_that_gdb_has_caught(gdb):
    program = builds.program(as_on_centos_7(builds.FAULTS))
    _, doctor = gdb.run(Target(program, [str(program)], []),
                        "run crash >/dev/null", "st_doctor --json")
    incident = parse(doctor)["incident"]

    assert (incident["signal"], incident["fault_address"]) == (
        "SIGSEGV", "0x40")
    assert incident["frames"][0]["function"] == "store"


def test_objects_are_found(gdb, target_of):
    check_everything(gdb, target_of("live", "objects-dwarf-4"))


@pytest.mark.parametrize("command, message", [
    ("st_apply -- bt", NEEDED), ("pmu_stat", NEEDED), ("pmu_record", NEEDED),
    ("pmu_trace", NEEDED), ("st_bt nobody_é", "st_bt: "),
    ("nn_coroutines --max 1", "nn_coroutines: ")])
def test_a_failure_fails_batch_gdb(gdb, target_of, command, message):
    target = target_of("live", as_on_centos_7(builds.PARKED), "threads")
    assert message in gdb.failure(target, command)


def test_a_remote_target_is_refused(gdb, tmp_path):
    with Process(as_on_centos_7(builds.PARKED), tmp_path, "idle") as process:
        target = through_gdbserver(process, "set sysroot /")
        target.arguments.insert(0, str(process.program))
        assert NEEDED in gdb.failure(target, "nn_coroutines")
