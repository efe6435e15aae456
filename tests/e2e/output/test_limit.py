"""Every list that --limit cuts says so, and how long it was."""

import pytest

import checks
import tool
import workload
from debugger import parse


def assert_cut(answer, key, rows, limit=1):
    assert rows > limit and len(answer[key]) == limit
    assert (answer["limited"], answer[f"{key}_before_limit"]) == (True, rows)


@pytest.mark.parametrize("command, key, noun", [
    ("show_coroutines", "coroutines", "coroutines"),
    ("show_coroutines --group", "groups", "groups"),
    ("show_coroutines --group-by state", "groups", "groups")])
def test_a_cut_listing_says_so(core, command, key, noun):
    rows = len(tool.json(core, *command.split())[key])
    for limit in (0, rows - 1):
        assert_cut(tool.json(core, *command.split(), "--limit", limit), key,
                   rows, limit)
    assert not tool.json(core, *command.split(), "--limit", rows)["limited"]
    assert f"1 of {rows} {noun}; see --limit" in tool.run(
        "--core", core.core, *command.split(), "--limit", 1)


@pytest.mark.parametrize("command, key", [
    ("st_instances", "classes"), ("st_instances Duplex", "instances"),
    ("st_refs {}", "references")])
def test_a_cut_list_of_objects_says_so(target_of, command, key):
    target = target_of("gcore", "objects-O0", "leak", 5)
    words = command.format(target.address("sleeper")).split()
    rows = len(tool.json(target, *words, "--limit", -1)[key])
    for limit in (0, 1):
        assert_cut(tool.json(target, *words, "--limit", limit), key, rows,
                   limit)
    assert not tool.json(target, *words, "--limit", rows)["limited"]


def test_a_cut_st_apply_or_st_export_says_so(system_gdb, core, tmp_path):
    total = checks.total(core.truth)
    applied, none, exported = system_gdb.run(
        core, "st_apply all --limit 1 --json -- p 1",
        "st_apply all --limit 0 -- p 1",
        f"st_export --limit 2 --json --output {tmp_path}/two.folded")
    assert_cut(parse(applied), "results", total)
    assert none == f"0 of {total} coroutines; see --limit.\n"
    assert [parse(exported)[key] for key in (
        "limited", "coroutines", "coroutines_before_limit")] == [True, 2, total]


def test_cut_counts_and_samples_say_so(system_gdb, tmp_path):
    with workload.Workload(tmp_path) as load:
        counts, samples, text = load.windows(
            system_gdb, "f", "pmu_stat --mode exact --limit 1 --json",
            "pmu_record -e page-faults --limit 1 --json",
            "pmu_record -e page-faults --limit 1")
    # The three faulters, the responder and the idle coroutine.
    assert_cut(parse(counts), "coroutines", 5)
    assert_cut(parse(counts), "starts", 3)
    assert parse(counts)["threads_before_limit"] == 1
    assert parse(samples)["limited"]
    assert parse(samples)["coroutines_before_limit"] >= len(workload.FAULTS)
    assert text.count("more; see --limit") == 2


def test_a_cut_trace_says_so(system_gdb, tmp_path):
    with workload.Workload(tmp_path, "burn", 10) as load:
        answer, = system_gdb.json(
            load.lean(), "pmu_trace --source step --switches 3 --limit 1")
    assert_cut(answer, "slices", 3)
