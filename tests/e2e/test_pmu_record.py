"""pmu_record. With a sample for each page fault, its counts are exact."""

import json
import os
import subprocess
from xml.etree import ElementTree

import pytest

import loads
from debugger import parse
from loads import Load, need_perf, rows_by_address
from places import FIXTURES
from subjects import PATIENCE

FAULTS = "pmu_record -e page-faults --duration 500ms --stack-size 8192"
STACK = ["touch", *["descend"] * (loads.RECURSION + 1), "faulter"]


def record(gdb, load, jobs, options):
    return gdb.run(load.live(), load.send(jobs), options)[1]


def user_frames(stack):
    return [frame for frame in stack["frames"] if frame["module"] != "[kernel]"]


def functions(stack):
    return [frame["function"] for frame in user_frames(stack)]


@pytest.mark.parametrize("build", ["load", "load-O2", "load-i386"])
def test_stacks_are_whole_and_coroutines_named(gdb, tmp_path, build):
    with Load(tmp_path, build=build) as load:
        before = load.footprint()
        answer = parse(record(gdb, load, "f", f"{FAULTS} --json"))
        assert load.footprint() == before
    assert [rows_by_address(answer)[each]["samples"]
            for each in load.addresses("faulter")] == loads.FAULTS
    assert sum(stack["count"] for stack in answer["stacks"]
               if functions(stack) == STACK) == sum(loads.FAULTS)
    assert answer["samples"] == sum(each["count"] for each in answer["stacks"])
    assert answer["lost"] == 0


def test_coroutines_that_share_a_stack_stay_apart(system_gdb, tmp_path):
    with Load(tmp_path) as load:
        answer = parse(record(system_gdb, load, "b", f"{FAULTS} --json"))
    assert [(row["samples"], row["ended"]) for row in answer["coroutines"]
            if row["start"] in ("brief", "lingerer")] == list(
                zip(loads.BRIEF_FAULTS[::-1], [False, True, True, True]))


def test_each_level_of_symbols(system_gdb, tmp_path):
    source = (FIXTURES / "load.c").read_text().splitlines()
    with Load(tmp_path) as load:
        none, elf, dwarf = (
            user_frames(parse(record(
                system_gdb, load, "f", f"{FAULTS} -c 10 --json --symbols {each}"
            ))["stacks"][0])[0] for each in ("none", "elf", "dwarf"))
    assert (none["function"], none["line"]) == (None, None)
    assert (elf["function"], elf["line"]) == ("touch", None)
    assert source[dwarf["line"] - 1].strip() == "memory[i * PAGE] = 1;"
    assert none["offset"] == elf["offset"] == dwarf["offset"]


def test_a_stack_that_does_not_fit_is_marked(system_gdb, tmp_path):
    with Load(tmp_path) as load:
        answer = parse(record(system_gdb, load, "f",
                              f"{FAULTS} --stack-size 512 --json"))
    assert functions(answer["stacks"][0])[-1] == "[truncated]"
    assert "end early" in answer["warnings"][0]
    assert answer["coroutines"][0]["samples"] == loads.FAULTS[2]


def test_the_clock_finds_a_hog_and_text_lists_it(gdb, tmp_path):
    with Load(tmp_path, "hog") as load:
        text, = gdb.run(load.live(), "pmu_record -F 500 --duration 300ms")
    lines = text.splitlines()
    assert lines[3].split()[2:] == [load.addresses("hog")[0], "hog"]
    assert lines[lines.index(next(
        line for line in lines if "self" in line)) + 1].endswith(
            "burn in load.c")


def test_raw_samples_have_a_tracepoints_fields(system_gdb, tmp_path):
    need_perf(privileged=True)
    options = "pmu_record -e syscalls:sys_enter_madvise,cs --raw --duration .3"
    with Load(tmp_path) as load:
        answer = parse(record(system_gdb, load, "b", f"{options} --json"))
        text = record(system_gdb, load, "b", options)
    calls = [each for each in answer["raw"] if each["event"] != "cs"]
    assert [each["fields"]["len_in"] for each in calls] == [
        4096 * pages for pages in loads.BRIEF_FAULTS]
    assert all((each["tid"], each["period"]) == (load.pid, 1) and
               each["cpu"] < os.cpu_count() for each in calls)
    assert len(answer["raw"]) == answer["samples"] > len(calls)
    assert f"len_in={4096 * loads.BRIEF_FAULTS[0]} " in text


def test_the_whole_system_has_other_programs_stacks(system_gdb, tmp_path):
    need_perf(privileged=True)
    with Load(tmp_path, "hog"):
        answer, = system_gdb.json(None, "pmu_record -a --duration 300ms")
    assert any(functions(stack)[:2] == ["burn", "hog"] and
               functions(stack)[-1] == "zoo" for stack in answer["stacks"])


def test_files_open_in_other_tools(system_gdb, tmp_path):
    with Load(tmp_path) as load:
        for name in ("a.folded", "a.svg", "a.pprof", "a.json --json"):
            record(system_gdb, load, "f",
                   f"{FAULTS} --output {tmp_path}/{name}")
    total = sum(loads.FAULTS)
    assert f"{';'.join(STACK[::-1])} {total}" in (
        tmp_path / "a.folded").read_text().splitlines()
    assert any(text.startswith("touch") and str(total) in text
               for text in ElementTree.parse(tmp_path / "a.svg").getroot()
               .itertext())
    assert json.loads((tmp_path / "a.json").read_text())["samples"] >= total
    top = subprocess.check_output(
        ["/usr/bin/go", "tool", "pprof", "-top", tmp_path / "a.pprof"],
        text=True, timeout=PATIENCE, env={**os.environ, "HOME": str(tmp_path)})
    assert [line.split()[0] for line in top.splitlines()
            if line.endswith(" touch")] == [str(total)]


def test_an_ordinary_user_records_user_mode():
    with loads.ordinary_user() as user, Load(
            user.directory, build=user.program, launcher=user.launcher) as load:
        done = user.run(load, load.send("f"),
                        f"{FAULTS} -c 10 --json --output answer",
                        "pmu_record -e cs")
        answer = json.loads((user.directory / "answer").read_text())
    assert functions(answer["stacks"][0]) == STACK
    assert "cs is not permitted" in done.stderr


@pytest.mark.parametrize("arguments, message", [
    ("-F 99 -c 5", "not both"),
    ("-F 0", "--freq needs a whole number"),
    ("--format svg", "add --output"),
    ("--raw --format folded", "text or JSON"),
])
def test_mistakes_are_named(system_gdb, arguments, message):
    assert message in system_gdb.failure(None, f"pmu_record {arguments}")
