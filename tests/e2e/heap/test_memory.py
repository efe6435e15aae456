"""st_memory against the fixture's record, and the kernel's."""

import re
from pathlib import Path

import pytest

import tool
from targets import DUMP_SANITIZED, Process


def parts_of(answer, key="bytes"):
    return {part["kind"]: part[key] for part in answer["parts"]}


def resident(pid):
    rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return int(re.search(r"Rss: +(\d+)", rollup)[1]) * 1024


@pytest.mark.parametrize("build", ["growth", "growth-malloc", "growth-asan"])
@pytest.mark.parametrize("form", ["live", "kernel_core"])
def test_the_parts_and_blocks_are_the_fixtures(tmp_path, build, form):
    with Process(build, tmp_path, env=DUMP_SANITIZED) as process:
        size = resident(process.pid)
        target = process.as_form(form)
        answer = tool.json(target, "st_memory")
        holders = tool.run(*tool.options_for(target), "st_refs",
                           answer["blocks"][0]["examples"][0])
    truth, parts = target.actor("sizes"), parts_of(answer)
    blocks = [[row["count"], row["size"], row["class"]]
              for row in answer["blocks"]]
    assert blocks[0] == [*truth["packets"], None] and "kept" in holders
    assert [*truth["frames"], "Frame"] in blocks
    assert sum(parts.values()) == pytest.approx(answer["resident"], rel=0.05)
    if form == "live":
        assert answer["resident"] == pytest.approx(size, rel=0.05)
    freed = "quarantine" if "asan" in build else "malloc_free"
    for part, planted in ((freed, "freed"), ("spare_stacks", "spare_stacks"),
                          ("other", "mapped")):
        assert parts[part] >= truth[planted], part
    assert parts[freed] < 1.3 * truth["freed"]
    assert parts["stacks"] < truth["spare_stacks"] / 8


@pytest.mark.parametrize("build", ["growth", "growth-malloc"])
def test_a_damaged_heap_keeps_its_size_and_its_stacks(tmp_path, build):
    with Process(build, tmp_path, "overflow") as process:
        size = resident(process.pid)
        target = process.as_form("gcore")
    answer = tool.json(target, "st_memory")
    assert "the heap is damaged" in str(answer["warnings"])
    assert answer["resident"] == pytest.approx(size, rel=0.15)
    assert (parts_of(answer)["spare_stacks"] >=
            target.actor("sizes")["spare_stacks"])


def test_a_diff_names_what_has_grown(gdb, tmp_path):
    saved = tmp_path / "before.json"
    with Process("growth", tmp_path) as process:
        gdb.run(process.live(), f"st_memory --json --output {saved}")
        process.write("+")
        process.wait_until_ready()
        answer, = gdb.json(process.live(), f"st_memory --diff {saved}")
        text = tool.run("--pid", process.pid, "st_memory", "--diff", saved)
    count, size = process.live().actor("sizes")["packets"]
    row, = answer["blocks"]
    assert (row["size"], row["count_change"]) == (size, count)
    assert parts_of(answer, "bytes_change")["malloc_used"] == pytest.approx(
        count * size, rel=0.01)
    assert re.search(rf"\+{count} +{size} +{row['examples'][0]}", text)


def test_an_unknown_allocator_leaves_the_rest(target_of):
    answer = tool.json(target_of("live", "musl"), "st_memory")
    parts = parts_of(answer)
    assert "allocator" in answer["warnings"][0] and answer["blocks"] == []
    assert parts["malloc_used"] is None and parts["stacks"] > 0
    assert sum(filter(None, parts.values())) == pytest.approx(
        answer["resident"], rel=0.05)
