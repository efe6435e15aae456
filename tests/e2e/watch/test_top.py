"""st_top, as data and on a terminal."""

import re
import signal
import termios

import pytest

import tool
from paths import TOOL
from targets import wait_until
from terminal import Program
from watches import Stalling

LEAVES_SCREEN = re.escape("\x1b[?1049l")


@pytest.mark.timing
def test_it_splits_a_known_load_without_perf(tmp_path):
    with Stalling(tmp_path, "loads") as process:
        interval, = process.watch("st_top", "--interval", "2s", "--by",
                                  "handler", perf=False)["intervals"]
    loaders = [hex(actor["address"]) for actor in process.truth
               if actor["role"] == "loader"]
    rows = interval["coroutines"]
    assert [row["address"] for row in rows[:3]] == loaders[::-1]
    assert [row["run_percent"] for row in rows[:3]] == pytest.approx(
        [400 / 7, 200 / 7, 100 / 7], abs=5)
    scheduler, = interval["schedulers"]
    assert scheduler["tid"] == process.pid and scheduler["busy_percent"] > 95
    assert sum(interval["states"].values()) == len(process.truth) + 1
    group = interval["groups"][0]
    assert (group["key"], group["count"]) == ("loader", 3)


def test_each_scheduler_has_its_load(gdb, target_of):
    target = target_of("live", "tls", "threads")
    answer, = gdb.json(target, "st_top --interval 100ms --count 2")
    assert len(answer["intervals"]) == 2
    for interval in answer["intervals"]:
        assert {each["tid"] for each in interval["schedulers"]} == {
            actor["tid"] for actor in target.truth}


def test_filters_choose_the_rows_and_watching_dates_their_waits(target_of):
    target = target_of("live", "wait-ages")
    first, _, last = tool.json(
        target, "st_top", "--interval", "200ms", "--count", 3, "--function",
        "wait_untimed")["intervals"]
    (before,), (after,) = first["coroutines"], last["coroutines"]
    assert before["wait"]["elapsed_us"] is None
    assert after["wait"]["elapsed_from"] == "observed"
    assert after["wait"]["elapsed_us"] >= 200000


def test_streams_are_grouped(target_of):
    target = target_of("live", "srs")
    listed = tool.json(target, "show_coroutines", "--group-by", "stream")
    stream, count = next((group["key"], group["count"])
                         for group in listed["groups"] if group["key"])
    interval, = tool.json(target, "st_top", "--interval", "20ms", "--by",
                          "stream", "--stream", stream)["intervals"]
    assert [(group["key"], group["count"])
            for group in interval["groups"]] == [(stream, count)]


@pytest.fixture
def screen(tmp_path):
    with Stalling(tmp_path, "loads") as process, Program(
            TOOL, "--pid", process.pid, "st_top", "--interval", "200ms"
    ) as terminal:
        terminal.process = process
        terminal.expect_screen(r"running +loader")
        yield terminal


def test_keys_sort_group_filter_pause_and_open(screen):
    screen.type("ss")
    screen.expect_screen(r"WHERE\n.* 1 .* idle (.|\n)*sort:id")
    screen.type("g")
    screen.expect_screen(r"HANDLER(.|\n)* 3 +loader")
    screen.type("gg/time\n")
    screen.expect_screen(r"WHERE\n.* timer .*\n\n(.|\n)*filter:time")
    screen.type("p")
    screen.expect_screen("PAUSED")
    screen.type("\n")
    screen.expect_screen(
        screen.process.live().address("timer") + r"(.|\n)* in timer at ")
    screen.type("q")
    screen.expect_screen("PAUSED")
    screen.type("q")
    assert screen.child.wait() == 0


def test_it_follows_the_size_of_the_terminal(screen):
    screen.resize(10, 44)
    screen.expect_screen(r"\A(.{0,44}\n){9}q quit.{1,38}\Z")


def test_it_says_that_the_program_has_exited(screen):
    screen.process.child.kill()
    screen.expect(f"Process {screen.process.pid} has exited")
    assert screen.child.wait() == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM,
                                    signal.SIGHUP, signal.SIGKILL])
def test_the_terminal_is_restored_however_it_ends(screen, number):
    def echoes():
        return termios.tcgetattr(screen.slave)[3] & termios.ECHO

    assert not echoes()
    screen.noise = re.compile("\r")
    screen.child.send_signal(number)
    screen.expect(LEAVES_SCREEN)
    wait_until(echoes, "the terminal's modes")
