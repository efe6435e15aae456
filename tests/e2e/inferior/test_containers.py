"""Looking into a container, from its host and from beside it."""

import os

import pytest

import builds
import tool
from builds import preloadable
from containers import Container, make_root
from debugger import parse
from fragile import filtered
from step_signals import BRIEF, sweep
from targets import Target

# The fixture's idle, main, responder and worker coroutines.
COROUTINES = 4


def mappings(container):
    return [line for line in container.footprint()["mappings"]
            if "agent" in line or "perf_event" in line]


def test_the_host_sees_its_coroutines_with_its_own_files(gdb, tmp_path):
    with Container(tmp_path, "idle", 10) as container:
        in_gdb, = gdb.json(container.live(), "nn_coroutines")
        in_shell = tool.run("--pid", container.pid, "show_coroutines")
        container.assert_unharmed()
    assert in_gdb["total"] == COROUTINES + 10 and in_gdb["complete"]
    assert in_shell.count("in sleeper at") == 11


def test_the_host_loads_the_helper_into_it(gdb, tmp_path):
    with Container(tmp_path, "busy") as container:
        started, = gdb.json(container.live(), "pmu_stat start --mode exact")
        threads = os.listdir(container.proc / "task")
        assert mappings(container)
        container.assert_healthy()
        read = tool.json(container.live(), "pmu_stat", "read")
        stopped, = gdb.json(container.live(), "pmu_stat stop")
        assert not mappings(container)
        container.assert_unharmed()
    assert str(started["helper_tid"]) in threads
    for answer in (read, stopped):
        assert answer["helper_tid"] == started["helper_tid"]
        assert {str(row["tid"]) for row in answer["threads"]} <= set(threads)
        worker, = [row for row in answer["coroutines"]
                   if row["start"] == "worker"]
        assert worker["tid"] == container.pid and worker["switches"]


@pytest.mark.parametrize("rule, reason", [
    (("refuse", "perf_event_open"), "refuses perf_event_open"),
    (("refuse", "memfd_create"), "nor make a file in memory")])
def test_the_host_counts_from_outside_where_its_rules_forbid_that(
        system_gdb, tmp_path, rule, reason):
    with Container(tmp_path, "busy", launcher=filtered(*rule)) as container:
        answer, = system_gdb.json(container.live(), "pmu_stat --duration .1")
        container.assert_unharmed()
    assert reason in answer["why_outside"]
    assert "worker" in [row["start"] for row in answer["coroutines"]]


@pytest.mark.thorough
def test_it_survives_gdbs_death_while_the_agent_is_copied(system_gdb, tmp_path):
    root = make_root(tmp_path, builds.program("fragile"))
    assert "helper thread" in sweep(
        system_gdb, preloadable("signal_at_step", tmp_path),
        lambda: Container(tmp_path, "idle", root=root), BRIEF, "SIGKILL", 5)


def test_what_a_sidecar_needs_to_look_and_to_count(system_gdb, tmp_path):
    refusing = filtered("refuse", "perf_event_open")
    with Container(tmp_path, "busy", launcher=refusing) as container:
        looking = [*container.sidecar("sys_ptrace"), *refusing]
        count = tool.run("--pid", 1, "nn_coroutines", "--json",
                         launcher=looking)
        objects = tool.run("--pid", 1, "st_instances", "--json",
                           launcher=looking)
        blind = tool.run("--pid", 1, "nn_coroutines", status=3,
                         launcher=container.sidecar())
        refusal = tool.run("--pid", 1, "pmu_stat", status=3, launcher=looking)
        container.assert_unharmed()

        # GDB itself leaves an orphan, whose SIGCHLD goes to process 1.
        system_gdb.launcher = container.sidecar("sys_ptrace", "perfmon")
        counts, = system_gdb.json(Target(None, ["-p", "1"], []),
                                  "pmu_stat --duration .1")
        container.assert_healthy()
    assert parse(count)["total"] == COROUTINES and parse(objects)["complete"]
    assert "SYS_PTRACE" in blind
    assert "seccomp" in refusal and "PERFMON" in refusal
    assert "worker" in [row["start"] for row in counts["coroutines"]]
