"""The agent that stays: start, read, stop; preloading; its table in cores."""

import os
import signal
from pathlib import Path

import pytest

import tool
import workload
from debugger import Gdb, parse
from paths import AGENT
from pmu_checks import faults, rows_by_address, wait_for_a_tick
from targets import Target, wait_until
from workload import Workload


def test_it_counts_on_after_detach(system_gdb, guile_gdb, tmp_path):
    with Workload(tmp_path) as load:
        before = load.footprint()
        started, = guile_gdb.json(load.lean(), "pmu_stat start")
        assert str(started["helper_tid"]) in load.footprint()["threads"]
        assert load.footprint()["descriptors"] == before["descriptors"]
        load.do("f")
        first, again, window = system_gdb.run(
            load.lean(), "pmu_stat read --json", "pmu_stat start",
            "pmu_stat --duration 5ms --json")
        load.do("f")
        second, after = guile_gdb.run(load.lean(), "pmu_stat stop --json",
                                      "pmu_stat read")
        assert load.footprint() == before
    assert faults(parse(first), load) == workload.FAULTS
    assert faults(parse(second), load) == [2 * each for each in workload.FAULTS]
    assert "already counting" in again and "nothing is being counted" in after
    assert "already counting" in parse(window)["why_outside"]


@pytest.mark.parametrize("build", ["workload", "workload-static"])
def test_it_counts_on_through_continue(gdb, tmp_path, build):
    with Workload(tmp_path, build=build) as load:
        *_, read, frame, stop = gdb.run(
            load.lean(), "pmu_stat start --mode exact", "tbreak landmark",
            load.send("fl"), "continue", "pmu_stat read --json", "frame",
            "pmu_stat stop --json")
        assert len(load.footprint()["threads"]) == 1
    assert "landmark" in frame
    assert faults(parse(read), load) == workload.FAULTS
    assert faults(parse(stop), load) == workload.FAULTS


@pytest.mark.parametrize("kind, form", [("python", "gcore"),
                                        ("guile", "kernel_core")])
def test_a_core_has_the_table_without_the_agents_file(tmp_path, kind, form):
    gdb = Gdb(kind)
    copy = tmp_path / "counter.so"
    copy.write_bytes(AGENT.read_bytes())
    with Workload(tmp_path, env={
            "LD_PRELOAD": str(copy), "STPLUGIN_MODE": "exact",
            "STPLUGIN_EVENTS": "page-faults, cs"}) as load:
        base, = gdb.json(load.lean(), "pmu_stat read")
        load.do("fb")
        wait_for_a_tick(load.pid, base["helper_tid"])
        core = load.as_form(form)
    copy.unlink()
    answer, = gdb.json(core, "pmu_stat")
    earlier = rows_by_address(base)
    assert [count - earlier.get(address, {"counts": {"page-faults": 0}})
            ["counts"]["page-faults"] for count, address in
            zip(faults(answer, load), load.addresses("faulter"))
            ] == workload.FAULTS
    ended = {row["arg"]: row["counts"]["page-faults"]
             for row in answer["coroutines"] if row["ended"]}
    assert [ended["0x2"], ended["0x3"]] == workload.SHORT_LIVED_FAULTS[1:3]
    assert [each["name"] for each in answer["events"]] == ["page-faults", "cs"]


def test_a_preloaded_agent_follows_a_daemon(system_gdb, tmp_path):
    with Workload(tmp_path, env={"LD_PRELOAD": str(AGENT)}) as load:
        daemon, = load.do("d")
        try:
            tool.run("--pid", daemon, "pmu_stat", "read")
            load.do("f")
            target = Target(load.program, ["-p", str(daemon)], load.truth,
                            setup=load.lean().setup)
            answer, window = system_gdb.json(target, "pmu_stat stop",
                                             "pmu_stat --duration 5ms")
            assert os.listdir(f"/proc/{daemon}/task") == [str(daemon)]
        finally:
            os.kill(daemon, signal.SIGKILL)
    # After a fork, the first write to each page of a stack is a fault too.
    assert all(0 <= count - expected < 10 for count, expected in
               zip(faults(answer, load), workload.FAULTS))
    assert window["helper_tid"]


def user_us(load):
    fields = Path(f"/proc/{load.pid}/stat").read_text().split()
    return int(fields[13]) * 1e6 / os.sysconf("SC_CLK_TCK")


def test_a_core_without_a_table_gives_cpu_times_and_advice(system_gdb,
                                                           tmp_path):
    with Workload(tmp_path, "hog") as load:
        wait_until(lambda: user_us(load) > 40000, "it to use the CPU")
        least = user_us(load)
        by_gdb, by_kernel = load.gcore(), load.kernel_core()
    answer = tool.json(by_kernel, "pmu_stat")
    text, refusal = system_gdb.run(by_gdb, "pmu_stat", "pmu_stat start")
    assert 0 < least <= answer["threads"][0]["user_us"] + 20000 < least + 1e7
    assert "pmu_stat start" in answer["warnings"][0]
    assert "no CPU times" in text and "LD_PRELOAD" in text
    assert "live process" in refusal
