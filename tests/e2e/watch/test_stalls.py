"""st_stalls against stalls that the fixture has timed itself."""

import os
import signal
import subprocess
import threading
import time

import pytest

import tool
from debugger import parse
from fragile import filtered
from paths import TOOL
from terminal import Program
from watches import (Stalling, blamed, cgroup, freezer, functions,
                     match_planted, shortfall_us, stopper)

SHORT = ("st_stalls", "--duration", ".7s")

CAUSES = {
    "spin": ("spinning", "spin", None, None),
    "nap": ("blocked", "nap", "clock_nanosleep", None),
    "receive": ("blocked", "receive", "recvfrom", " to 127.0.0.1:"),
    "fifo": ("blocked", "fill_fifo", "write", "/slow.fifo"),
}


@pytest.mark.timing
@pytest.mark.parametrize("scene, build, perf", [
    *((scene, "stalls", False) for scene in CAUSES),
    ("spin", "stalls-O2", True), ("receive", "stalls-O2", True)])
def test_each_stall_is_caught_with_its_cause(tmp_path, scene, build, perf):
    cause, function, call, path = CAUSES[scene]
    with Stalling(tmp_path, scene, build=build) as process:
        answer = process.watch(*SHORT, perf=perf)
        stalls = match_planted(answer, process.planted())
    for stall in stalls:
        assert (stall["cause"], stall["syscall"], stall["tid"]) == (
            cause, call, process.pid)
        assert stall["coroutine"] == process.live().address("culprit")
        assert function in functions(stall)
        assert functions(stall)[-1] == "culprit"
        assert path in stall["path"] if path else stall["path"] is None
    assert len({stall["group"] for stall in stalls}) == 1
    lag = answer["lag_us"]
    assert lag["p50"] <= lag["p99"] <= lag["max"] >= 90000


@pytest.mark.timing
def test_long_turns_back_to_back_are_separate(tmp_path):
    with Stalling(tmp_path, "two_turns") as process:
        stalls = match_planted(process.watch(*SHORT), process.planted())
    assert sorted({stall["coroutine"] for stall in stalls}) == (
        process.live().addresses("culprit", "follower"))


@pytest.mark.timing
def test_coroutines_that_all_yield_starve_it(tmp_path):
    with Stalling(tmp_path, "take_turns") as process:
        stalls = match_planted(process.watch(*SHORT), process.planted())
    assert {stall["cause"] for stall in stalls} == {"starved"}
    assert {stall["coroutine"] for stall in stalls} <= set(
        process.live().addresses("culprit", "follower"))


@pytest.mark.timing
def test_a_yield_that_only_reads_the_clock_does_not_hide_a_stall(tmp_path):
    with Stalling(tmp_path, "yield", build="stalls-O2") as process:
        stalls = match_planted(process.watch(*SHORT), process.planted())
    assert {stall["coroutine"] for stall in stalls} == {
        process.live().address("culprit")}


@pytest.mark.timing
def test_a_stripped_program_has_its_coroutine_blamed(tmp_path):
    with Stalling(tmp_path, "spin", build="stalls-stripped") as process:
        stalls = match_planted(process.watch(*SHORT), process.planted())
    assert {stall["coroutine"] for stall in stalls} == {
        process.live().address("culprit")}


@pytest.mark.timing
def test_a_length_that_we_saw_only_in_part_has_a_warning(tmp_path):
    with Stalling(tmp_path, "nap", 300) as process, subprocess.Popen(
            [TOOL, "--pid", str(process.pid), "st_stalls", "--no-stop",
             "--duration", "2s", "--json"], stdout=subprocess.PIPE,
            text=True) as watcher:
        while watcher.poll() is None:
            watcher.send_signal(signal.SIGSTOP)
            time.sleep(0.06)
            watcher.send_signal(signal.SIGCONT)
            time.sleep(0.01)
        answer = parse(watcher.stdout.read())
        planted = process.planted()
    assert 50000 <= shortfall_us(answer) < 300000
    match_planted(answer, planted)


@pytest.mark.parametrize("perf", [True, False])
def test_a_long_read_on_a_cpu_is_not_cut_short(tmp_path, perf):
    with Stalling(tmp_path, "random") as process:
        assert blamed(process.watch(*SHORT, perf=perf))
        assert process.planted()


@pytest.mark.parametrize("scene, build", [("healthy", "stalls"),
                                          ("loads", "stalls-O2")])
def test_a_healthy_program_has_nobody_blamed(tmp_path, scene, build):
    with Stalling(tmp_path, scene, build=build) as process:
        assert blamed(process.watch(*SHORT)) == []


@pytest.mark.timing
@pytest.mark.parametrize("scene, means", [
    ("healthy", stopper), ("loads", stopper), ("healthy", freezer)])
def test_a_stop_blames_no_coroutine(tmp_path, scene, means):
    with Stalling(tmp_path, scene) as process, means(process.pid) as hold:
        threading.Timer(0.3, hold, [True]).start()
        threading.Timer(0.55, hold, [False]).start()
        answer = process.watch("st_stalls", "--duration", ".9s")
    longest = max(answer["stalls"], key=lambda stall: stall["duration_us"])
    assert longest["cause"] == "descheduled" and blamed(answer) == []
    assert longest["duration_us"] == pytest.approx(250000, abs=50000)


def test_a_cpu_quota_blames_no_coroutine(tmp_path):
    with Stalling(tmp_path, "loads") as process, cgroup(
            process.pid, "cpu", ("cpu.cfs_quota_us", "cpu.max")) as (file, _):
        file.write_text("10000")
        answer = process.watch(*SHORT)
    assert len(answer["stalls"]) >= 3 and blamed(answer) == []
    assert {stall["cause"] for stall in answer["stalls"]} == {"descheduled"}


def test_it_is_a_gate(tmp_path):
    with Stalling(tmp_path, "nap") as process:
        assert process.watch(*SHORT, "--fail", status=1)["stalls"]
        assert not process.watch(*SHORT, "--fail", "--threshold",
                                 "600ms")["stalls"]


def test_a_program_that_exits_does_not_pass_the_gate(tmp_path):
    with Stalling(tmp_path, "healthy") as process:
        threading.Timer(0.4, process.child.kill).start()
        refusal = tool.run("--pid", process.pid, "st_stalls", "--fail",
                           "--threshold", "5s", status=3)
    assert "cannot tell" in refusal


def test_save_writes_a_core_from_the_stall(tmp_path):
    core = tmp_path / "stall.core"
    with Stalling(tmp_path, "spin", 400) as process:
        answer = process.watch(*SHORT, "--save", core)
    assert answer["saved"] == str(core)
    running = tool.json(process.as_core(core), "st_bt")
    assert running["address"] == process.live().address("culprit")
    assert "spin" in functions(running)


def test_gdb_lets_the_program_run_and_needs_no_perf(gdb, tmp_path):
    gdb.launcher = filtered("refuse", "perf_event_open")
    with Stalling(tmp_path, "spin", 300) as process:
        answer, count = gdb.json(process.live(), "st_stalls --duration 1s",
                                 "nn_coroutines")
    assert count["total"] == len(process.truth) + 1
    assert any("spin" in functions(stall) and stall["cause"] == "spinning"
               for stall in answer["stalls"])


def test_a_terminal_shows_each_stall_as_it_happens(tmp_path):
    with Stalling(tmp_path, "fifo") as process, Program(
            TOOL, "--pid", process.pid, "st_stalls", "--duration", "1h"
    ) as terminal:
        terminal.expect(r"\d+ ms blocked in write on \S+slow.fifo")
        terminal.type("\x03")
        assert "fill_fifo" in terminal.expect("ended early: Ctrl-C")
        assert terminal.child.wait() == 0


@pytest.mark.parametrize("words, cause", [
    (["--threshold", "1ms"], "at least 5ms"),
    (["--threshold", "50"], "in seconds"),
    (["--save", "/none/x.core"], "/none")])
def test_wrong_options_fail_at_once(words, cause):
    with pytest.raises(AssertionError, match=cause):
        tool.run("--pid", os.getpid(), "st_stalls", *words)


def test_a_core_cannot_be_watched(core):
    assert "live process" in tool.run("--core", core.core, "st_stalls",
                                      status=3)
