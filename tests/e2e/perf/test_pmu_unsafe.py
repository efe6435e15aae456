"""Where the helper could do harm, pmu_stat stays outside, and says why."""

import os
import resource
import signal

import pytest

import builds
import tool
from debugger import parse
from fragile import Fragile, filtered
from paths import AGENT, LOADER
from targets import wait_until
from terminal import PROMPT, Terminal
from workload import Workload

BRIEF = "pmu_stat --duration 5ms"


@pytest.mark.parametrize("scene, reason", [
    ("filtered", "has a seccomp filter"),
    ("in-loader", "inside the dynamic loader")])
def test_it_counts_from_outside(system_gdb, tmp_path, scene, reason):
    with Fragile(tmp_path, scene) as process:
        answer, = system_gdb.json(process.lean(), BRIEF)
        process.assert_healthy()
        assert process.read_masks() == process.masks
    assert reason in answer["why_outside"]


@pytest.mark.parametrize("rules, reason", [
    ([("kill", "reboot")], None),
    ([("kill", "reboot"), ("refuse", "process_vm_readv")], None),
    ([("refuse", "perf_event_open")], "refuses perf_event_open"),
    ([("refuse", "getsid")], "refuses getsid"),
    ([("kill", "process_vm_readv"), ("kill", "reboot")],
     "kill the program for calling process_vm_readv"),
    ([("kill", "reboot"), ("kill", "getsid")],
     "kill the program for calling getsid")])
def test_it_reads_each_seccomp_filter(system_gdb, tmp_path, rules, reason):
    if os.geteuid():
        pytest.skip("only root can read a seccomp filter")
    launcher = [word for rule in rules for word in filtered(*rule)]
    with Fragile(tmp_path, "idle", launcher=launcher) as process:
        answer, = system_gdb.json(process.lean(), BRIEF)
        process.assert_unharmed()
    assert reason in answer["why_outside"] if reason else answer["helper_tid"]


@pytest.mark.parametrize("call, loads", [("reboot", True), ("unshare", False)])
def test_a_filter_that_gdb_has_too_is_tried(system_gdb, tmp_path, call, loads):
    system_gdb.launcher = (
        *filtered("kill", call), "sh", "-c",
        'mkfifo jobs; "$0" idle <>jobs >ready & '
        'until [ -s ready ]; do sleep 0.01; done; '
        '"$@" -p $!; kill $! && echo survived', builds.program("fragile"))
    output = system_gdb.batch(None, f"source {LOADER}", BRIEF,
                              cwd=tmp_path).stdout
    assert ("helper thread" if loads else "has a seccomp filter") in output
    assert "survived" in output


def test_a_filter_of_gdbs_own_proves_nothing_of_another(system_gdb, tmp_path):
    system_gdb.launcher = filtered("kill", "reboot")
    with Fragile(tmp_path, "filtered") as process:
        answer, = system_gdb.json(process.lean(), BRIEF)
        process.assert_unharmed()
    assert "has a seccomp filter" in answer["why_outside"]


@pytest.mark.parametrize("setting", ["may-write-memory", "may-write-registers"])
def test_it_obeys_gdbs_permissions(system_gdb, tmp_path, setting):
    with Fragile(tmp_path, "idle") as process:
        output, = system_gdb.run(process.lean(f"set {setting} off"), BRIEF)
        assert "agent" not in (process.proc / "maps").read_text()
        process.assert_unharmed()
    assert f"`set {setting}` is off" in output


@pytest.mark.parametrize("command", [
    BRIEF, f"{BRIEF} --outside", "pmu_record --duration 5ms"])
def test_a_thread_that_waits_for_signals_gets_none(gdb, tmp_path, command):
    with Fragile(tmp_path, "sigwait") as process:
        answer, = gdb.json(process.lean(), command)
        process.assert_unharmed()
    assert not answer["warnings"]


def test_ctrl_c_does_not_reach_that_thread(gdb, tmp_path):
    with Fragile(tmp_path, "sigwait") as process:
        with Terminal(gdb, process.lean(), f"source {LOADER}") as terminal:
            terminal.type("pmu_stat --duration 30s\n")
            terminal.expect(r"Counting \[")
            terminal.type("\x03")
            assert "ended early: Ctrl-C" in terminal.expect(PROMPT)
            terminal.ask("detach")
        process.assert_unharmed()


def test_a_helper_that_cannot_count_is_unloaded(system_gdb, tmp_path):
    with Fragile(tmp_path, "idle") as process:
        resource.prlimit(process.pid, resource.RLIMIT_NOFILE, (6, 6))
        answer, = system_gdb.json(process.lean(), BRIEF)
        assert "agent" not in (process.proc / "maps").read_text()
        process.assert_unharmed()
    assert "limit on open files" in answer["why_outside"]


@pytest.mark.parametrize("command", [
    BRIEF, "pmu_record", "pmu_trace --source step"])
def test_a_program_that_gdb_records_is_not_run(system_gdb, tmp_path, command):
    with Workload(tmp_path, "hog") as load:
        *_, before, refusal, after, _, _, _, answer = system_gdb.run(
            load.lean(), "record full", "stepi 20", "reverse-continue",
            "info registers", command, "info registers", "record goto end",
            "record stop", "set stop_spinning = 1", f"{BRIEF} --json")
        assert load.do("f") == [0]
    assert "GDB is recording" in refusal and after == before
    assert parse(answer)["helper_tid"]


def test_a_preloaded_agent_does_not_start_under_a_deadly_filter(tmp_path,
                                                                capfd):
    launcher = (*filtered("kill", "perf_event_open"), "env",
                f"LD_PRELOAD={AGENT}")
    with Fragile(tmp_path, "idle", launcher=launcher) as process:
        process.assert_unharmed()
    assert "not counting: a seccomp filter" in capfd.readouterr().err
    assert not list(tmp_path.iterdir()), "the trial has left a core"


def test_a_preloaded_agent_spares_the_child_of_a_filtered_thread(tmp_path):
    with Fragile(tmp_path, "idle", env={"LD_PRELOAD": str(AGENT)}) as process:
        assert process.do("c") == [0]
        assert tool.json(process.live(), "pmu_stat", "read")["helper_tid"]


def test_gdb_survives_a_deadly_filter_of_its_own(system_gdb, tmp_path):
    system_gdb.launcher = filtered("kill", "perf_event_open")
    with Fragile(tmp_path, "idle") as process:
        refusal, count = system_gdb.run(process.lean(), f"{BRIEF} --outside",
                                        "nn_coroutines")
        process.assert_unharmed()
    assert "runs under a seccomp filter" in refusal
    assert "total coroutines" in count


def test_a_program_that_was_stopped_stays_stopped(system_gdb, tmp_path):
    with Fragile(tmp_path, "idle") as process:
        process.child.send_signal(signal.SIGSTOP)
        wait_until(process.is_job_stopped, "it to stop")
        system_gdb.json(process.lean(), BRIEF)
        assert "agent" not in (process.proc / "maps").read_text()
        wait_until(process.is_job_stopped, "it to stop again")
        process.child.send_signal(signal.SIGCONT)
        process.assert_unharmed()


def test_gdb_still_follows_libraries_afterwards(gdb, tmp_path):
    with Fragile(tmp_path, "idle") as process:
        *_, libraries, _, _, stop, _ = gdb.run(
            process.lean(), BRIEF, "pmu_stat start", "info sharedlibrary",
            "tcatch load libm", process.send("o"), "continue",
            "pmu_stat stop")
        assert process.answers(1) == [1]
        process.assert_unharmed()
    assert AGENT.name in libraries and "Inferior loaded" in stop
