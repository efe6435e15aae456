"""st_export's folded stacks, flame graph and pprof, read by other tools."""

import collections
import os
import re
from xml.etree import ElementTree

import checks
from debugger import parse
from exports import run_other_tool

SVG = "{http://www.w3.org/2000/svg}"


def check_paths(counts, truth):
    """COUNTS has the weight of each tuple of functions, root first."""
    assert sum(counts.values()) == checks.total(truth)
    wanted = collections.Counter(
        tuple(name for name, _ in reversed(actor["calls"]))
        or (actor["start"],) for actor in truth if actor["role"] != "zombie")
    names = {name for path in wanted for name in path}
    found = collections.Counter()
    for path, count in counts.items():
        found[tuple(name for name in path if name in names)] += count
    assert not wanted - found


def test_each_format_has_the_same_stacks(system_gdb, target_of, form, tmp_path):
    target = target_of(form, "O2", "idle", 20)
    folded, *summaries = system_gdb.run(
        target, "st_export --format folded",
        *(f"st_export --output {tmp_path}/out.{name} --json"
          for name in ("folded", "svg", "pb.gz")))
    lines = [line.rsplit(" ", 1) for line in folded.splitlines()]
    counts = {tuple(path.split(";")): int(count) for path, count in lines}

    check_paths(counts, target.truth)
    assert list(counts) == sorted(counts) and len(counts) == len(lines)
    assert (tmp_path / "out.folded").read_text() == folded
    for summary, name in zip(map(parse, summaries), ["folded", "svg", "pprof"]):
        assert summary["format"] == name
        assert summary["bytes"] == os.path.getsize(summary["output"])

    total = checks.total(target.truth)
    tips = [each.text for each in
            ElementTree.parse(tmp_path / "out.svg").iter(f"{SVG}title")]
    assert tips[0] == f"all ({total} coroutines, 100.00%)"
    readers = sum(actor.get("start") == "reader" for actor in target.truth)
    share = 100 * readers / total
    assert f"reader ({readers} coroutines, {share:.2f}%)" in tips

    report = run_other_tool("go", "tool", "pprof", "-traces",
                            tmp_path / "out.pb.gz")
    traces = collections.Counter()
    for trace in re.split(r"^-+\+-+\n", report.stdout, flags=re.M)[1:-1]:
        count, *names = trace.replace("(inline)", "").split()
        traces[tuple(reversed(names))] += int(count)
    assert report.stderr == "" and "File: fixture\n" in report.stdout
    assert "(inline)" in report.stdout
    assert traces == counts


def test_control_characters_in_names_are_escaped(system_gdb, target_of,
                                                 tmp_path):
    system_gdb.run(target_of("live", "odd-names", "idle"),
                   f"st_export --output {tmp_path}/out.svg")
    labels = ElementTree.parse(tmp_path / "out.svg").iter(f"{SVG}text")
    assert r'x\x1b[2J"\xffy' in [each.text for each in labels]
