"""pmu_record. With a sample for each page fault, its counts are exact."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

import builds
import tool
import workload
from debugger import Gdb, parse
from paths import FIXTURES
from pmu_checks import retry_longer, rows_by_address
from privileges import need_perf, ordinary_user
from targets import TIMEOUT
from workload import Workload

FAULTS = "pmu_record -e page-faults --stack-size 8192"
STACK = ["touch", *["descend"] * (workload.RECURSION + 1), "faulter"]


def record(gdb, load, jobs, command):
    return parse(*load.windows(gdb, jobs, f"{command} --json"))


def user_frames(stack):
    return [frame for frame in stack["frames"] if frame["module"] != "[kernel]"]


def functions(stack):
    return [frame["function"] for frame in user_frames(stack)]


@pytest.mark.parametrize("kind, build", [
    ("guile", "workload"), ("python", "workload-O2"),
    ("python", "workload-i386")])
def test_stacks_are_whole_and_coroutines_named(tmp_path, kind, build):
    with Workload(tmp_path, build=build) as load:
        before = load.footprint()
        answer = record(Gdb(kind), load, "f", FAULTS)
        assert load.footprint() == before
    assert [rows_by_address(answer)[each]["samples"]
            for each in load.addresses("faulter")] == workload.FAULTS
    assert sum(stack["count"] for stack in answer["stacks"]
               if functions(stack) == STACK) == sum(workload.FAULTS)
    assert answer["samples"] == sum(each["count"] for each in answer["stacks"])
    assert answer["lost"] == 0


def test_coroutines_that_share_a_stack_stay_apart(system_gdb, tmp_path):
    with Workload(tmp_path) as load:
        answer = record(system_gdb, load, "b", FAULTS)
    assert [(row["samples"], row["ended"]) for row in answer["coroutines"]
            if row["start"] in ("short_lived", "long_lived")] == list(
                zip(workload.SHORT_LIVED_FAULTS[::-1],
                    [False, True, True, True]))


@pytest.mark.parametrize("name, happenings", [
    ("page-faults", sum(workload.FAULTS)),
    ("syscalls:sys_enter_madvise", sum(workload.SWITCHES) - 3)])
def test_one_in_so_many_is_sampled(system_gdb, tmp_path, name, happenings):
    need_perf(privileged=":" in name)
    with Workload(tmp_path) as load:
        # Each CPU has a counter of its own, and so a remainder.
        os.sched_setaffinity(load.pid, [min(os.sched_getaffinity(0))])
        answer = record(system_gdb, load, "f",
                        f"pmu_record -e {name} -c 35 --raw")
    assert answer["samples"] == happenings // 35
    assert {each["period"] for each in answer["raw"]} == {35}


def test_a_clock_has_the_period_that_the_kernel_keeps(system_gdb, tmp_path):
    with Workload(tmp_path) as load:
        answer = record(system_gdb, load, "f",
                        "pmu_record -c 100 --stack-size 256 --raw")
    assert min(each["period"] for each in answer["raw"]) >= 10000


def test_the_symbols_option_chooses_the_detail(system_gdb, tmp_path):
    source = (FIXTURES / "perf/workload.c").read_text().splitlines()
    with Workload(tmp_path) as load:
        none, elf, dwarf = (
            user_frames(parse(output)["stacks"][0])[0]
            for output in load.windows(system_gdb, "f", *(
                f"{FAULTS} -c 10 --json --symbols {each}"
                for each in ("none", "elf", "dwarf"))))
    assert (none["function"], none["line"]) == (None, None)
    assert (elf["function"], elf["line"]) == ("touch", None)
    assert source[dwarf["line"] - 1].strip() == "memory[i * PAGE] = 1;"
    assert none["offset"] == elf["offset"] == dwarf["offset"]


def test_a_stack_that_does_not_fit_is_marked(system_gdb, tmp_path):
    with Workload(tmp_path) as load:
        answer = record(system_gdb, load, "f", f"{FAULTS} --stack-size 512")
    assert functions(answer["stacks"][0])[-1] == "[truncated]"
    assert "end early" in answer["warnings"][-1]
    assert answer["coroutines"][0]["samples"] == workload.FAULTS[2]


def test_the_clock_finds_a_hog_and_text_lists_it(system_gdb, tmp_path):
    with Workload(tmp_path, "hog") as load:
        text = retry_longer(
            lambda seconds: system_gdb.run(
                load.lean(), f"pmu_record -F 500 --duration {seconds}")[0],
            lambda text: int(text.split()[0]) >= 20)
    lines = text.splitlines()
    assert lines[3].split()[2:] == [load.addresses("hog")[0], "hog"]
    assert lines[lines.index(next(
        line for line in lines if "self" in line)) + 1].endswith(
            "burn in workload.c")


def test_raw_samples_have_a_tracepoints_fields(system_gdb, tmp_path):
    need_perf(privileged=True)
    options = "pmu_record -e syscalls:sys_enter_madvise,cs --raw"
    with Workload(tmp_path) as load:
        output, text = load.windows(system_gdb, "bc", f"{options} --json",
                                    options)
    answer = parse(output)
    calls = [each for each in answer["raw"] if each["event"] != "cs"]
    assert [each["fields"]["len_in"] for each in calls] == [
        4096 * pages for pages in workload.SHORT_LIVED_FAULTS]
    assert all((each["tid"], each["period"]) == (load.pid, 1) and
               each["cpu"] < os.cpu_count() for each in calls)
    assert len(answer["raw"]) == answer["samples"] > len(calls)
    assert f"len_in={4096 * workload.SHORT_LIVED_FAULTS[0]} " in text


def test_the_whole_system_has_other_programs_stacks_and_names(tmp_path):
    need_perf(privileged=True)
    name = '<a>&"\x1b[2J;'

    def record_all(seconds, *options):
        return tool.run("pmu_record", "-a", "--duration", seconds, "--symbols",
                        "elf", *options)

    def has_hog(answer):
        return any(functions(stack)[:2] == ["burn", "hog"] and
                   functions(stack)[-1] == name for stack in answer["stacks"])

    def draw(seconds):
        record_all(seconds, "--output", tmp_path / "a.svg")
        return "".join(ElementTree.parse(tmp_path / "a.svg").getroot()
                       .itertext())

    program = Path(shutil.copy(builds.program("workload"), tmp_path / name))
    with Workload(tmp_path, "hog", build=program):
        assert has_hog(retry_longer(
            lambda seconds: parse(record_all(seconds, "--json")), has_hog))
        assert name[:5] in retry_longer(draw, lambda text: name[:5] in text)


def test_files_open_in_other_tools(system_gdb, tmp_path):
    with Workload(tmp_path) as load:
        load.windows(system_gdb, "f", *(
            f"{FAULTS} --output {tmp_path}/{name}"
            for name in ("a.folded", "a.svg", "a.pprof", "a.json --json")))
    total = sum(workload.FAULTS)
    assert f"{';'.join(STACK[::-1])} {total}" in (
        tmp_path / "a.folded").read_text().splitlines()
    assert any(text.startswith("touch") and str(total) in text
               for text in ElementTree.parse(tmp_path / "a.svg").getroot()
               .itertext())
    assert json.loads((tmp_path / "a.json").read_text())["samples"] >= total
    top = subprocess.check_output(
        ["/usr/bin/go", "tool", "pprof", "-top", tmp_path / "a.pprof"],
        text=True, timeout=TIMEOUT, env={**os.environ, "HOME": str(tmp_path)})
    assert [line.split()[0] for line in top.splitlines()
            if line.endswith(" touch")] == [str(total)]


def test_an_ordinary_user_records_user_mode():
    with ordinary_user() as user, Workload(
            user.directory, build=user.program, launcher=user.launcher) as load:
        done = user.run(load, "break landmark", load.send("fl"),
                        f"{FAULTS} -c 10 --duration 50s --json --output answer",
                        "pmu_record -e cs")
        answer = json.loads((user.directory / "answer").read_text())
    assert functions(answer["stacks"][0]) == STACK
    assert "cs is not permitted" in done.stderr


def test_mistakes_are_named(system_gdb):
    cases = {"-F 99 -c 5": "not both", "-F 0": "--freq needs a whole number",
             "--format svg": "add --output",
             "--raw --format folded": "text or JSON"}
    outputs = system_gdb.run(None, *(f"pmu_record {each}" for each in cases))
    for message, output in zip(cases.values(), outputs):
        assert message in output
