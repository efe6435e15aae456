"""st_break and $st_current, in a GDB that is attached in the usual way."""

import pytest

from debugger import parse
from serving import at
from targets import Process, through_gdbserver


@pytest.fixture(params=["workers 0 0 2", "workers-tls 0 scheduler 6"])
def chosen(request, tmp_path):
    """A process, and the number and the address of one of its workers."""
    build, *arguments, number = request.param.split()
    with Process(build, tmp_path, *arguments, spins=True) as process:
        yield process, number, process.live().address(f"worker {number}")
        process.assert_healthy()


@pytest.mark.parametrize("reach", [Process.live, through_gdbserver])
def test_st_break_stops_one_coroutine(gdb, chosen, reach):
    process, number, address = chosen
    answer, *outputs = gdb.run(
        reach(process), f"st_break {at('COUNT')} {address} --json",
        *["continue", "output number"] * 4)
    assert parse(answer)["coroutine"] == address
    assert outputs[1::2] == [number] * 4


def test_st_current_changes_inside_a_condition(gdb, chosen):
    process, number, address = chosen
    _, *outputs = gdb.run(
        process.live(), f"break {at('COUNT')} if $st_current == {address}",
        *["continue", "output number", "output/x $st_current"] * 4)
    assert outputs[1::3] == [number] * 4 and outputs[2::3] == [address] * 4


def test_a_plain_thread_runs_no_coroutine(system_gdb, tmp_path):
    with Process("workers-tls", tmp_path, 0, "scheduler",
                 spins=True) as process:
        assert system_gdb.run(process.live(), "break twice if value < 0",
                              "continue", "output/x $st_current")[2] == "0x0"


def test_the_breakpoint_ends_with_its_coroutine(gdb, workers):
    """GDB 9 runs no breakpoint's commands after -ex, so use a script."""
    script = workers.directory / "go.gdb"
    script.write_text("set var ordered = 1\nset var order = RETURN\ncontinue")
    _, stop, left = gdb.run(
        workers.live(),
        f"st_break run_child {workers.live().address('worker 1')}",
        f"source {script}", "info breakpoints")
    assert "The coroutine is exiting" in stop and "No breakpoints" in left


def test_an_unknown_location_sets_nothing(system_gdb, workers):
    error, left = system_gdb.run(workers.live(), "st_break nowhere 3",
                                 "info breakpoints")
    assert "nowhere" in error and "No breakpoints" in left


def test_a_step_that_ends_a_switch_says_so(gdb, workers):
    _, first, second = gdb.run(workers.live(), "st_bt 3", "stepi", "stepi")
    assert "st_break and st_attach" in first and "st_break" not in second
