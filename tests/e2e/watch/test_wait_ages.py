"""How long each coroutine has waited, and pmu_record's wall clock."""

import time

import pytest

import tool
from targets import Process
from watches import Stalling, functions


def ages(target, answer):
    rows = {row["address"]: row["wait"] for row in answer["coroutines"]}
    return [(actor, rows[hex(actor["address"])]) for actor in target.truth]


@pytest.mark.parametrize("build", ["wait-ages", "wait-ages-O2",
                                   "wait-ages-clang"])
def test_each_age_has_its_evidence(tmp_path, build):
    Process(build, tmp_path).__exit__()  # so that its build is not timed
    started = time.monotonic()
    with Process(build, tmp_path) as process:
        time.sleep(0.4)
        answer = tool.json(process.live(), "show_coroutines")
        most = (time.monotonic() - started) * 1e6 + 10000
    for actor, wait in ages(process, answer):
        # Optimized, st_sleep leaves no frame, and no trace of its seconds.
        if actor["role"] in ("none", "main") or (
                (actor["start"], build) == ("sleep_seconds", "wait-ages-O2")):
            assert wait["elapsed_us"] is wait["elapsed_from"] is None
        else:
            assert wait["elapsed_from"] == actor["role"], actor
            assert 390000 <= wait["elapsed_us"] <= most


def test_ages_are_those_at_the_stop(system_gdb, tmp_path):
    with Process("wait-ages", tmp_path) as process:
        first, _, second = system_gdb.run(
            process.live(), "show_coroutines --json", "shell sleep .5",
            "show_coroutines --json")
    pairs = zip(*(ages(process, tool.parse(each)) for each in (first, second)))
    known = [(before["elapsed_us"], after["elapsed_us"])
             for (_, before), (_, after) in pairs if before["elapsed_from"]]
    assert len(known) == 5
    assert all(abs(before - after) < 100000 for before, after in known)


def test_a_core_gives_only_a_minimum(target_of):
    target = target_of("gcore", "wait-ages")
    for actor, wait in ages(target, tool.json(target, "show_coroutines")):
        assert wait["elapsed_at_least"] == (actor["role"] == "timeout" or None)


def test_sorting_puts_the_longest_wait_first(target_of):
    waits = [row["wait"]["elapsed_us"] for row in tool.json(
        target_of("live", "wait-ages"), "show_coroutines", "--sort",
        "waited")["coroutines"]]
    assert waits[:5] == sorted(waits[:5], reverse=True) and not any(waits[5:])


def test_the_wall_clock_samples_every_coroutine(gdb, target_of):
    target = target_of("live", "wait-ages")
    answer, = gdb.json(target, "pmu_record -e wall --duration 300ms")
    samples = {row["address"]: row["samples"] for row in answer["coroutines"]}
    assert len(samples) == len(target.truth) + 1
    assert len(set(samples.values())) == 1
    assert {functions(stack)[-1] for stack in answer["stacks"]} >= {
        actor["start"] or "main" for actor in target.truth}


@pytest.mark.timing
def test_the_wall_clock_splits_blocked_from_parked(tmp_path):
    with Stalling(tmp_path, "nap", 120) as process:
        answer = process.watch("pmu_record", "-e", "wall", "--function",
                               "culprit", "--duration", "1.1s", perf=False)
    row, = answer["coroutines"]
    assert row["address"] == process.live().address("culprit")
    blocked = sum(stack["count"] for stack in answer["stacks"]
                  if "nap" in functions(stack))
    assert blocked / row["samples"] == pytest.approx(120 / 180, abs=0.12)


def test_the_wall_clock_draws_a_flame_graph(target_of, tmp_path):
    tool.run("--pid", target_of("live", "wait-ages").pid, "pmu_record", "-e",
             "wall", "--duration", "50ms", "--output", tmp_path / "wall.svg")
    assert "wait_untimed" in (tmp_path / "wall.svg").read_text()


def test_the_wall_clock_goes_with_no_other_event(target_of):
    assert "by itself" in tool.run(
        "--pid", target_of("live", "wait-ages").pid, "pmu_record", "-e",
        "wall,cpu-clock", status=2)
