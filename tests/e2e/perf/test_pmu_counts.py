"""What pmu_stat counts. Page faults and switches are exact; times are not."""

import json
import os
from pathlib import Path

import pytest

import workload
from debugger import parse
from pmu_checks import (assert_faulters, count, count_faults_by_the_clock,
                        event, retry_longer, rows_by_address)
from privileges import need_perf, ordinary_user
from workload import Workload


def assert_adds_up(answer, rows):
    for each in answer["events"]:
        name = each["name"]
        if each["count"] is not None:
            assert each["count"] == answer["unattributed"][name] + sum(
                row["counts"][name] or 0 for row in answer[rows])


@pytest.mark.parametrize("mode", ["exact", "sample"])
def test_each_coroutine_gets_its_own_faults(gdb, tmp_path, mode):
    with Workload(tmp_path) as load:
        answer = count_faults_by_the_clock(
            gdb, load, f"--mode {mode} -e page-faults,cycles")
    assert_faulters(answer, load)
    assert_adds_up(answer, "coroutines")
    assert (answer["mode"], answer["lost"]) == (mode, 0)
    assert answer["helper_tid"] not in (None, load.pid)
    assert answer["complete"] and not answer["warnings"]
    top = answer["coroutines"][0]
    assert top["address"] == load.addresses("faulter")[2]
    assert (top["start"], top["function"]) == ("faulter", "faulter")


@pytest.mark.parametrize("build, options, has_helper", [
    ("workload", "--outside --mode exact", False),
    ("workload-O2", "--mode exact", True),
    ("workload-static", "--mode exact", False),
    ("workload-i386", "--mode exact", False),
])
def test_other_builds_give_the_same_counts(system_gdb, tmp_path, build, options,
                                           has_helper):
    with Workload(tmp_path, build=build) as load:
        answer = count(system_gdb, load, "f", options)
    assert_faulters(answer, load)
    assert bool(answer["helper_tid"]) == has_helper
    assert bool(answer["why_outside"]) != has_helper


def test_a_stripped_program_is_sampled_by_a_helper(system_gdb, tmp_path):
    with Workload(tmp_path, build="workload-stripped") as load:
        answer = count_faults_by_the_clock(system_gdb, load)
    assert_faulters(answer, load)
    assert answer["helper_tid"] and answer["mode"] == "sample"


@pytest.mark.parametrize("mode", ["exact", "sample"])
@pytest.mark.parametrize("build", ["workload", "workload-freeing"])
def test_coroutines_that_share_a_stack_stay_apart(system_gdb, tmp_path, build,
                                                  mode):
    with Workload(tmp_path, build=build) as load:
        answer = count(system_gdb, load, "b", f"--mode {mode} -e page-faults")
    rows = sorted((row for row in answer["coroutines"]
                   if row["start"] in ("short_lived", "long_lived")),
                  key=lambda row: row["arg"])
    assert len({row["address"] for row in rows}) == 1
    assert [row["ended"] for row in rows] == [True, True, True, False]
    assert [row["counts"]["page-faults"]
            for row in rows] == workload.SHORT_LIVED_FAULTS
    summed = next(row for row in answer["starts"]
                  if row["start"] == "short_lived")
    assert summed["number"] == 3
    assert summed["counts"]["page-faults"] == sum(
        workload.SHORT_LIVED_FAULTS[:3])


@pytest.mark.parametrize("mode", ["exact", "sample"])
def test_new_threads_count_and_children_do_not(system_gdb, tmp_path, mode):
    with Workload(tmp_path) as load:
        answer = count(system_gdb, load, "tc", f"--by thread --mode {mode}")
        tid, status = load.answers(2)
    faults = {row["tid"]: row["counts"]["page-faults"]
              for row in answer["threads"]}
    assert status == 7 and faults.keys() == {tid, load.pid}
    assert workload.THREAD_FAULTS <= faults[tid] < workload.THREAD_FAULTS + 20
    assert event(answer, "page-faults")["count"] < workload.THREAD_FAULTS + 100
    assert_adds_up(answer, "threads")


def test_a_coroutine_that_never_yields_is_named(system_gdb, tmp_path):
    with Workload(tmp_path, "hog") as load:
        answer = retry_longer(
            lambda seconds: system_gdb.json(
                load.lean(), f"pmu_stat --duration {seconds}")[0],
            lambda answer: answer["coroutines"])
    top = answer["coroutines"][0]
    assert answer["helper_tid"] is None
    assert "no safe point" in answer["why_outside"]
    assert (top["address"], top["switches"]) == (load.addresses("hog")[0], 0)
    assert top["counts"]["task-clock"] == event(answer, "task-clock")["count"]


def test_fast_switching_falls_back_to_samples(system_gdb, tmp_path):
    with Workload(tmp_path, "switch", 200000) as load:
        answer = count(system_gdb, load, "wf")
    assert answer["mode"] == "sample"
    assert_faulters(answer, load)


def test_tracepoints_devices_and_groups_are_counted(system_gdb, tmp_path):
    need_perf(privileged=True)
    events = "{syscalls:sys_enter_madvise,page-faults},msr/tsc/,nosuch/event=1/"
    with Workload(tmp_path) as load:
        answer = count(system_gdb, load, "f", f"--mode exact -e {events}")
    assert_faulters(answer, load)
    rows = [rows_by_address(answer)[each] for each in load.addresses("faulter")]
    assert [row["counts"]["syscalls:sys_enter_madvise"] for row in rows] == [
        each - 1 for each in workload.SWITCHES]
    has_tsc = Path("/sys/bus/event_source/devices/msr/events/tsc").exists()
    assert all(bool(row["counts"]["msr/tsc/"]) == has_tsc for row in rows)
    absent = event(answer, "nosuch/event=1/")
    assert (absent["supported"], absent["count"]) == (False, None)
    assert "nosuch" in absent["remedy"]


def test_a_group_that_never_ran_has_no_count(system_gdb, tmp_path):
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        pytest.skip("it needs two CPUs")
    command = "pmu_stat -e {task-clock,page-faults} --cpu"
    with Workload(tmp_path) as load:
        os.sched_setaffinity(load.pid, cpus[:1])
        here, away, text = load.windows(
            system_gdb, "f", f"{command} {cpus[0]} --json",
            f"{command} {cpus[1]} --json --outside",
            f"{command} {cpus[1]} --outside")
    here, away = parse(here), parse(away)
    assert_faulters(here, load)
    assert [each["running_percent"] for each in here["events"]] == [100, 100]
    assert [(each["count"], each["running_percent"], each["status"])
            for each in away["events"]] == [(None, 0, "not counted")] * 2
    assert "never ran" in text


def test_intervals_add_up_and_place_the_work(system_gdb, tmp_path):
    with Workload(tmp_path) as load:
        answer = count(system_gdb, load, "wf",
                       "--interval 50ms -e page-faults")
    faults = [row["counts"]["page-faults"] for row in answer["intervals"]]
    assert sum(faults) == event(answer, "page-faults")["count"]
    assert len(faults) > 1 and sum(faults) >= sum(workload.FAULTS)
    assert faults[0] < 10 or answer["intervals"][0]["end_us"] > 100000
    ends = [row["end_us"] for row in answer["intervals"]]
    assert [row["start_us"] for row in answer["intervals"]] == [0, *ends[:-1]]


def test_the_whole_system_by_cpu_needs_no_target(system_gdb, tmp_path):
    need_perf(privileged=True)
    with Workload(tmp_path) as load:
        with_target = count(system_gdb, load, "f", "-a")
    alone, = system_gdb.json(None, "pmu_stat -a --duration 50ms")
    assert_faulters(with_target, load)
    for answer in (with_target, alone):
        assert len(answer["cpus"]) == os.sysconf("SC_NPROCESSORS_ONLN")
        assert_adds_up(answer, "cpus")


def test_metrics_from_a_file_apply_to_each_row(system_gdb, tmp_path):
    path = tmp_path / "metrics.json"
    path.write_text(json.dumps([{"MetricName": "touched", "ScaleUnit": "1KiB",
                                 "MetricExpr": "page\\-faults * 4"}]))
    with Workload(tmp_path) as load:
        answer = count(system_gdb, load, "f",
                       f"--metrics-file {path} -M touched")
    assert [rows_by_address(answer)[each]["metrics"]["touched"]
            for each in load.addresses("faulter")] == [
                4 * faults for faults in workload.FAULTS]


def test_uncore_devices_are_summed_into_a_bandwidth(system_gdb, tmp_path):
    """Each made-up device is the software PMU, whose event 2 is page faults."""
    need_perf(privileged=True)
    cpu = min(os.sched_getaffinity(0))
    for name in ("hisi_sccl1_ddrc0", "hisi_sccl3_ddrc1"):
        device = tmp_path / "bus/event_source/devices" / name
        for path, text in {"type": 1, "cpumask": cpu,
                           "format/event": "config:0-7",
                           "events/flux_rd": "event=2"}.items():
            (device / path).parent.mkdir(parents=True, exist_ok=True)
            (device / path).write_text(f"{text}\n")
    system_gdb.env["STPLUGIN_SYSFS"] = str(tmp_path)
    with Workload(tmp_path) as load:
        os.sched_setaffinity(load.pid, [cpu])
        answer = count(system_gdb, load, "fw", "-M ddrc_read_bandwidth")
    flux = event(answer, "hisi_sccl_ddrc/flux_rd/")["count"]
    assert flux >= 2 * sum(workload.FAULTS)
    assert answer["metrics"]["ddrc_read_bandwidth"] == pytest.approx(
        flux * 32 / answer["duration_us"], rel=2 / answer["duration_us"] + 1e-6)


def test_an_ordinary_user_gets_no_false_zeros():
    with ordinary_user() as user, Workload(
            user.directory, build=user.program, launcher=user.launcher) as load:
        done = user.run(load, "break landmark", load.send("fl"),
                        "pmu_stat --duration 50s --mode exact --json "
                        "--output answer")
        assert done.returncode == 0, done.stderr
        answer = json.loads((user.directory / "answer").read_text())
    assert_faulters(answer, load)
    switches = event(answer, "context-switches")
    assert answer["helper_tid"] and event(answer, "page-faults")["user_only"]
    assert (switches["count"], switches["status"]) == (None, "not permitted")
    assert "CAP_PERFMON" in switches["remedy"]


def test_root_counts_an_ordinary_users_kernel_part_from_outside(system_gdb):
    need_perf(privileged=True)
    with ordinary_user() as user, Workload(
            user.directory, build=user.program, launcher=user.launcher) as load:
        answer = count(system_gdb, load, "f")
    assert answer["helper_tid"] is None
    assert event(answer, "context-switches")["count"] > 0


def test_the_text_has_the_mode_the_cost_and_the_top_rows(system_gdb, tmp_path):
    with Workload(tmp_path) as load:
        text, = load.windows(system_gdb, "f",
                             "pmu_stat -e page-faults --mode exact --limit 2")
    lines = text.partition("warning: ")[0].splitlines()
    assert "in exact mode, by helper thread" in lines[0]
    assert "Estimated cost" in lines[1] and "0 samples lost" in lines[1]
    assert lines[-3].split()[1:4] == ["400", "41", load.addresses("faulter")[2]]
    assert "more rows" in lines[-1]


def test_mistakes_are_named(system_gdb):
    cases = {"--duration soon": "--duration needs a time",
             "-e page-fault": "page-faults",
             "--by stack": "--by is one of",
             "begin": "is not start, read or stop",
             "read -e cs": "belongs with `start`",
             "-a --mode exact": "does not go with",
             "-M nothing": 'no metric "nothing"',
             "--interval 1ms --duration 1m": "past the limit",
             "": "there is no target"}
    outputs = system_gdb.run(None, *(f"pmu_stat {each}" for each in cases))
    for message, output in zip(cases.values(), outputs):
        assert message in output
