"""Reading a process does not grow it, and finds what others wrote there."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

import builds
import tool
from debugger import parse
from paths import TOOL
from privileges import AS_NOBODY
from targets import Process

NAMELESS = {"sysv", "anonymous"}  # no path or descriptor leads to these


def footprint(process):
    """What the kernel says that the large mappings and their files take."""
    proc = Path(f"/proc/{process.pid}")
    sizes = re.findall(r"^Size: +(\d+).*?^Rss: +(\d+)",
                       (proc / "smaps").read_text(), re.M | re.S)
    return ([resident for size, resident in sizes if int(size) >= 1 << 15],
            [fd.stat().st_blocks for fd in sorted((proc / "fd").iterdir())])


def page_tables(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmPTE:\s+(\d+)", status)[1])


def pointers(process, privileged):
    return {each["address"] for each in process.truth
            if each["role"] == "own" or each["role"] == "foreign"
            and (privileged or each["kind"] not in NAMELESS)}


def check_references(answer, process, privileged):
    found = {int(each["address"], 16) for each in answer["references"]
             if each["kind"] == "heap"}
    assert found == pointers(process, privileged)
    assert answer["complete"] == privileged
    assert sum("only root can read" in warning for warning in
               answer["warnings"]) == (0 if privileged else len(NAMELESS))


def may_open_mappings(process):
    mapping = next(Path(f"/proc/{process.pid}/map_files").iterdir())
    return os.access(mapping, os.R_OK)


@pytest.fixture
def process(tmp_path):
    with Process("large-mappings", tmp_path) as process:
        yield process


@pytest.mark.parametrize("host", ["gdb", "shell"])
def test_no_command_grows_the_process(system_gdb, process, tmp_path, host):
    target = process.live()
    before, tables = footprint(process), page_tables(process)
    commands = [f"st_refs {target.address('pointee')}",
                f"st_refs {target.actor('own')['address'] - 2**20} --path",
                "st_instances", "show_coroutines --stacks", "st_doctor",
                f"st_export --format core --output {tmp_path / 'new.core'}"]
    answers = (system_gdb.json(target, *commands) if host == "gdb" else
               [tool.json(target, *each.split()) for each in commands])

    assert footprint(process) == before
    assert page_tables(process) < tables + 256
    check_references(answers[0], process, may_open_mappings(process))
    assert answers[3]["complete"]


def test_a_core_has_what_others_wrote(system_gdb, process, tmp_path):
    core = tmp_path / "new.core"
    tool.run("--pid", process.pid, "st_export", "--format", "core",
             "--output", core)
    kept = pointers(process, may_open_mappings(process)) - {
        each["address"] for each in process.truth
        if each["kind"] in ("file", "large file")}
    values = system_gdb.run(process.as_core(core), *(
        f"output/x *(long *) {address}" for address in kept))
    assert set(values) == {process.live().address("pointee")}


def test_a_large_file_on_disk_is_not_read_in(process, tmp_path):
    with open(tmp_path / "large", "r+b") as large:
        large.write(b"from elsewhere")
    target = process.live()
    answer = tool.json(target, "st_refs", target.address("pointee"))
    assert not answer["complete"] and "too large" in str(answer["warnings"])


def test_an_ordinary_user_is_told_what_is_left_out():
    with tempfile.TemporaryDirectory() as place:
        os.chmod(place, 0o777)
        program = Path(shutil.copy(builds.program("large-mappings"), place))
        with Process(program, place, launcher=AS_NOBODY) as process:
            before = footprint(process)
            answer = parse(subprocess.check_output(
                [*AS_NOBODY, shutil.copy(TOOL, place), f"--pid={process.pid}",
                 "st_refs", process.live().address("pointee"), "--json"],
                text=True))
            assert footprint(process) == before
            check_references(answer, process, privileged=False)
