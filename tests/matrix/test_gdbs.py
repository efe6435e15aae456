"""Each kind of command, in each version of GDB that we support."""

import pytest

import builds
import checks
import gdbs
import test_instances
import test_interface
import test_pipes
import test_pmu_harmless
import test_resume
import workload
from checks import check_listing_and_switch
from debugger import functions_in, parse
from exports import check_threads, core_at, gdb_threads
from old_glibc import as_on_centos_7
from paths import LOADER, STARTUP
from pmu_checks import assert_faulters, count_faults_by_the_clock
from targets import Process, Target, through_gdbserver
from terminal import PROMPT, Terminal

LIST = "show_coroutines --stacks --json"


@pytest.fixture(params=gdbs.SUPPORTED)
def gdb(request):
    return gdbs.from_conda(request.param)


@pytest.fixture
def build():
    return as_on_centos_7(builds.PARKED)


@pytest.fixture
def ticking(build, tmp_path):
    with Process(build, tmp_path, "tick") as process:
        yield process


def test_the_start_up_file_is_silent_and_gives_the_commands(gdb):
    started = Target(None, [], [], setup=(f"source {STARTUP}",))
    assert gdb.batch(started, "help st_bt").stdout.startswith("Print a corout")


@pytest.mark.parametrize("form", ["live", "gcore"])
def test_listing_switching_and_exporting(gdb, target_of, build, form, tmp_path):
    target = target_of(form, build, "threads")
    actors = [actor for actor in target.truth if actor["role"] != "unstarted"]
    switches = [command for actor in actors
                for command in (f"st_bt {actor['address']:#x}", "bt")]
    listing, secrets, _, *traces = gdb.run(
        target, LIST,
        "st_apply --function waiter --json -- "
        "frame apply all -q -s output secret",
        f"st_export --output {tmp_path}/new.core", *switches)

    checks.check_listing(parse(listing), target.truth)
    assert parse(listing)["warnings"] == []
    assert {each["coroutine"]: each["output"]
            for each in parse(secrets)["results"]} == {
        hex(actor["address"]): str(actor["secret"])
        for actor in actors if actor["start"] == "waiter"} != {}
    for actor, st_bt, backtrace in zip(actors, traces[::2], traces[1::2]):
        assert st_bt.startswith("Coroutine ")
        checks.check_switch(st_bt, backtrace, actor)
    check_threads(
        gdb_threads(
            gdb, core_at(tmp_path / "new.core", target)),
        target.truth, parse(listing))


def test_a_switch_survives_a_call_and_ends_at_a_step(gdb, ticking):
    *_, before, _, after, _, stepped = gdb.run(
        ticking.live(), "tbreak tick", "continue", "st_bt the_reader", "bt",
        "print triple(5)", "bt", "next", "bt 2")

    assert after == before and "read_request" in before
    assert functions_in(stepped) == ["tick", "ticker"]
    ticking.assert_healthy()


def test_an_ide_cannot_move_a_live_thread(gdb, ticking):
    test_resume.test_an_ide_cannot_move_a_live_thread_onto_the_coroutine(
        gdb, ticking, "-exec-return", "ticker")


def test_a_remote_target_is_read(gdb, build, tmp_path):
    with Process(build, tmp_path, "hog") as process:
        check_listing_and_switch(gdb,
                                 through_gdbserver(process, "set sysroot /"))


def test_commands_options_and_addresses_are_completed(gdb, target_of, build,
                                                      tmp_path):
    test_interface.test_commands_options_and_addresses_are_completed(
        gdb, target_of("gcore", build, "idle"), tmp_path)


def test_objects_are_typed_values(gdb, target_of):
    test_instances.test_results_are_typed_values(
        gdb, target_of("live", "objects-dwarf-4"))


def test_counting_says_nothing_else_and_leaves_nothing(gdb, tmp_path):
    with workload.Workload(tmp_path,
                           build=as_on_centos_7(builds.WORKLOAD)) as load:
        before = load.footprint()
        answer = count_faults_by_the_clock(
            gdb, load, "-e page-faults")
        assert load.footprint() == before

    assert_faulters(answer, load)
    assert answer["helper_tid"] and not answer["warnings"]


def test_a_breakpoint_stays_out_of_the_data(gdb, tmp_path):
    test_pipes.test_a_breakpoint_in_the_window_stays_out_of_the_data(
        gdb, tmp_path)


def test_ctrl_c_ends_a_window(gdb, tmp_path):
    test_pmu_harmless.test_ctrl_c_ends_the_window_with_an_answer(gdb, tmp_path)


def test_ctrl_c_in_the_pager_does_not_crash_gdb(gdb, ticking):
    with Terminal(gdb, ticking.live(), f"source {LOADER}") as terminal:
        terminal.ask("set pagination on")
        terminal.ask("set height 5")
        terminal.type("st_bt the_reader full\n")
        terminal.expect("paging--")
        terminal.type("\x03")
        if "gdb-9" in str(gdb.path):  # There it waits for the pager's answer.
            terminal.type("q\n")
        assert "Quit" in terminal.expect(PROMPT)
        assert "42" in terminal.ask("output 6 * 7")
