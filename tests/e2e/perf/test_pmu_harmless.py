"""pmu_stat leaves the program and GDB as they were, whatever happens."""

import os
import re
import signal
import subprocess

import pytest

import workload
from builds import preloadable
from debugger import Gdb, parse
from paths import LOADER
from pmu_checks import event, retry_longer, rows_by_address
from targets import wait_until
from terminal import PROMPT, Terminal
from workload import Workload

BRIEF = "pmu_stat --duration 5ms"
LONG = "pmu_stat --duration 30s"


def answer_in(output):
    return parse(output[output.index('{"schema"'):])


def helper_is_counting(load):
    return "perf_event" in open(f"/proc/{load.pid}/maps").read()


@pytest.mark.parametrize("kind, scene", [
    ("python", "idle"), ("guile", "malloc"), ("python", "low_stack")])
def test_nothing_is_left_in_the_program(tmp_path, kind, scene):
    with Workload(tmp_path, scene) as load:
        load.do("?")
        before = load.footprint()
        answer, = Gdb(kind).json(load.live(), BRIEF)
        assert answer["helper_tid"] and not answer["warnings"]
        assert load.footprint() == before
        assert load.do("f") == [0]


@pytest.mark.thorough
@pytest.mark.parametrize("build", ["workload", "workload-asan"])
def test_100_windows_do_not_harm_a_program_busy_in_malloc(system_gdb,
                                                          tmp_path, build):
    with Workload(tmp_path, "malloc", build=build) as load:
        before = load.footprint()
        answers = system_gdb.json(
            load.lean("set auto-solib-add off"), *[BRIEF] * 100)
        assert all(answer["helper_tid"] for answer in answers)
        load.assert_healthy()
        after = load.footprint()
    assert not any("agent" in line or "perf_event" in line
                   for line in after["mappings"])
    if build == "workload-asan":  # its allocator keeps regions
        after["mappings"] = before["mappings"]
    assert after == before


def test_a_helper_may_need_other_threads_to_exit(system_gdb,
                                                 tmp_path):
    holder = preloadable("blocked_thread_exit", tmp_path)
    with Workload(tmp_path, env={"LD_PRELOAD": holder}) as load:
        before = load.footprint()
        answer, = system_gdb.json(load.lean(), BRIEF)
        assert answer["helper_tid"] and load.footprint() == before


def test_a_damaged_anchor_is_not_called_through(system_gdb, tmp_path):
    end = "((long *)&stplugin_anchor)[6]"
    with Workload(tmp_path) as load:
        *_, output, _ = system_gdb.run(
            load.lean(), "pmu_stat start", f"set {end} = (long)&_exit",
            "pmu_stat stop --json", "detach")
        assert load.do("f") == [0]
    assert "the agent in the program is damaged" in parse(output)["warnings"][0]


def test_the_users_settings_and_selection_are_kept(gdb, tmp_path):
    state = ["info signals", "info breakpoints", "show scheduler-locking",
             "show follow-fork-mode", "show print thread-events", "frame",
             "output $bpnum", "show values", "output $_thread"]
    with Workload(tmp_path) as load:
        outputs = gdb.run(
            load.lean(), "break malloc", "break touch", "disable 2",
            "break landmark", "enable count 5 3",
            "handle SIGUSR1 nostop print nopass", "set scheduler-locking on",
            "set follow-fork-mode child", "set radix 16", "frame 2",
            *state, f"{BRIEF} --json", *state)
    assert parse(outputs[-len(state) - 1])["helper_tid"]
    assert outputs[-len(state):] == outputs[-2 * len(state) - 1:-len(state) - 1]


@pytest.mark.parametrize("kind, options, env, caught", [
    ("guile", "", {}, 2), ("python", "--outside", {}, 2),
    ("python", "", {"CATCH_SIGURG": "1"}, 3)])
def test_the_programs_signals_reach_it(tmp_path, kind, options, env, caught):
    with Workload(tmp_path, env=env) as load:
        _, output = Gdb(kind).run(load.lean(), load.send("sf"),
                                  f"pmu_stat --duration .2 {options} --json")
        assert load.answers(2) == [caught, 0]
        assert load.do("s") == [2 * caught]
    answer = parse(output)
    assert answer["duration_us"] >= 200000 and not answer["warnings"]


def test_a_breakpoint_ends_the_window_and_keeps_its_place(gdb, tmp_path):
    with Workload(tmp_path) as load:
        before = load.footprint()
        *_, output, frame, threads, _, stop = gdb.run(
            load.lean(), "break landmark", load.send("fl"), f"{LONG} --json",
            "frame", "info threads", "delete", "pmu_stat stop --json")
        assert load.answers(2) == [0, 0]
        assert load.footprint() == before
    answer = answer_in(output)
    assert "a breakpoint was hit" in answer["warnings"][0]
    assert "landmark" in frame and '"stplugin' not in threads
    assert event(answer, "page-faults")["count"] >= sum(workload.FAULTS)
    assert parse(stop)["events"] == answer["events"]


def test_a_crash_stays_for_the_user_to_see(gdb, tmp_path):
    with Workload(tmp_path) as load:
        _, output, trace, again, end = gdb.run(
            load.lean(), load.send("v"), f"{LONG} --json", "bt", BRIEF,
            "continue")
        assert load.child.wait() == -signal.SIGSEGV
    assert "a signal stopped" in answer_in(output)["warnings"][0]
    assert "do_job" in trace and "could kill it" in again


@pytest.mark.parametrize("kind, options, job, warning", [
    ("guile", "", "x", "exited"), ("python", "--outside", "x", "exited"),
    ("python", "", "e", "and its agent with it"),
    ("guile", "--outside", "e", "another program")])
def test_the_program_may_exit_or_exec(tmp_path, kind, options, job, warning):
    def attempt(seconds):
        """An agent's table is copied now and then, for which it waits."""
        with Workload(tmp_path) as load:
            _, output = Gdb(kind).run(
                load.lean(), load.send("f" + ("" if options else "w") + job),
                f"pmu_stat --duration {30 if job == 'x' else seconds} "
                f"{options} --json")
            assert job != "x" or load.child.wait() == 3
        answer = answer_in(output)
        rows = rows_by_address(answer)
        return any(warning in each for each in answer["warnings"]), [
            rows[each]["counts"]["page-faults"]
            for each in load.addresses("faulter") if each in rows]

    expected = True, workload.FAULTS
    assert retry_longer(attempt, expected.__eq__,
                        0.15 if options else 0.5) == expected


def test_ctrl_c_ends_the_window_with_an_answer(gdb, tmp_path):
    with Workload(tmp_path, "malloc") as load:
        load.do("?")
        before = load.footprint()
        with Terminal(gdb, load.lean(), f"source {LOADER}") as terminal:
            terminal.type(LONG + "\n")
            terminal.expect(r"Counting \[")
            terminal.type("\x03")
            text = terminal.expect(PROMPT)
            assert "allocator" in text and "ended early: Ctrl-C" in text
            assert "total coroutines" in terminal.ask("nn_coroutines")
        assert load.footprint() == before
        load.assert_healthy()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_the_program_outlives_gdb(system_gdb, tmp_path, how):
    with Workload(tmp_path, "tick") as load:
        before = load.footprint()
        with subprocess.Popen(
                system_gdb.command_line(load.lean(), [
                    f"source {LOADER}", "pmu_stat --duration 1s"]),
                stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
            wait_until(lambda: helper_is_counting(load), "the window")
            wait_until(lambda: not load.footprint()["stopped"], "it to run")
            child.send_signal(how)
        wait_until(lambda: len(os.listdir(f"/proc/{load.pid}/task")) == 1,
                   "the helper to end by itself")
        load.assert_healthy()
        assert not helper_is_counting(load)
        answer, = system_gdb.json(load.lean(), "pmu_stat stop")
        assert answer["duration_us"] >= 1000000
        assert load.footprint() == before


@pytest.mark.parametrize("setup, build, reason", [
    ("set may-call-functions off", "workload", "may-call-functions"),
    ("echo", "workload-static", "static"),
])
def test_it_says_why_it_stays_outside(system_gdb, tmp_path, setup, build,
                                      reason):
    with Workload(tmp_path, build=build) as load:
        before = load.footprint()
        _, text = system_gdb.run(load.lean(), setup, BRIEF)
        assert load.footprint() == before
    assert re.search(f"collected from outside: .*{reason}", text)


def test_exact_mode_needs_a_free_debug_register(system_gdb, tmp_path):
    watches = [f"watch -l {name}"
               for name in ("number", "go", "done", "stop_spinning")]
    with Workload(tmp_path) as load:
        *_, exact, usual = system_gdb.run(
            load.lean(), *watches, load.send("l"), "tbreak landmark",
            "continue", f"{BRIEF} --outside --mode exact",
            f"{BRIEF} --outside --json")
    assert "debug registers" in exact and "--mode sample" in exact
    assert parse(usual)["mode"] == "sample"
