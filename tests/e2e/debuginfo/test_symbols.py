"""Symbols and DWARF in the forms that distributions leave them in."""

import shutil

import pytest

import builds
import checks
import tool
from targets import Process

# As RPM's find-debuginfo makes it.
MINI = """
    nm -D fixture --format=posix --defined-only | cut -d' ' -f1 | sort >exported
    nm fixture --format=posix --defined-only | awk '$2 ~ /[Tt]/ { print $1 }' |
        sort | comm -13 exported - >kept
    objcopy --only-keep-debug fixture mini
    objcopy -S --keep-symbols=kept mini
    xz mini
    strip fixture
"""
ADD_MINI = "objcopy --add-section .gnu_debugdata=mini.xz fixture"


def changed(build, directory, script):
    """A running copy of BUILD, after the shell's SCRIPT has worked on it."""
    shutil.copy(builds.program(build), directory)
    builds.run(directory, "sh", "-ec", script)
    return Process(directory / "fixture", directory, "idle")


def reader_frames(target):
    return tool.json(target, "st_bt", target.address("reader"))


def check_names(answer, target):
    """Symbols cannot show the calls that are inlined."""
    calls = [name for name, _ in target.actor("reader")["calls"]]
    names = [frame["function"] for frame in answer["frames"]]
    own = names[names.index("st_read") + 1:]
    assert own == [name for name in calls if name in own]
    assert (own[0], own[-1]) == (calls[0], calls[-1])


def test_a_symbols_version_is_not_part_of_its_name(tmp_path):
    with changed("O0", tmp_path, """
        objcopy --strip-debug --redefine-sym reader=reader@@V2 \\
            --redefine-sym st_read=st_read@V1 \\
            --redefine-sym _st_this_vp=_st_this_vp@@V2 \\
            --add-symbol _st_this_vp@V1=.data:0,local,object fixture
    """) as process:
        target = process.live()
        check_names(reader_frames(target), target)
        assert not tool.json(target, "st_info")["searched"]


def test_mini_debug_info_names_the_frames(system_gdb, tmp_path):
    with changed("O0", tmp_path, MINI + ADD_MINI) as process:
        target = process.live()
        for answer in (reader_frames(target), *system_gdb.json(
                target, f"st_bt {target.address('reader')}")):
            check_names(answer, target)
            assert answer["warnings"] == []
        listing = tool.json(target, "show_coroutines")
    checks.check_listing(listing, target.truth, frames=False)
    assert listing["warnings"] == []


@pytest.mark.parametrize("damage", [
    "truncate -s 300 mini.xz", "echo text | xz >mini.xz", "echo >mini.xz"])
def test_damaged_mini_debug_info_is_reported(tmp_path, damage):
    with changed("O0", tmp_path, f"{MINI}{damage}\n{ADD_MINI}") as process:
        answer = reader_frames(process.live())
    assert answer["frames"][-1]["function"] is None
    assert "the MiniDebugInfo of" in answer["warnings"][0]


@pytest.mark.parametrize("script", [
    "objcopy --compress-debug-sections=zstd fixture",
    """objcopy --only-keep-debug --compress-debug-sections=zstd fixture debug
       strip fixture; objcopy --add-gnu-debuglink=debug fixture""",
    """cp fixture twin; dwz -m shared fixture twin
       objcopy --compress-debug-sections=zstd shared"""],
    ids=["program", "debug file", "dwz"])
def test_dwarf_that_zstd_has_compressed_is_read(tmp_path, script):
    with changed("O0", tmp_path, script) as process:
        listing = tool.json(process.live(), "show_coroutines", "--stacks")
        assert tool.json(process.live(), "st_info")["layout"] == "dwarf"
    checks.check_listing(listing, process.truth)
    assert listing["warnings"] == []


def test_dwarf_that_cannot_be_unpacked_is_reported(tmp_path):
    with changed("O0", tmp_path, r"""
        objcopy --compress-debug-sections=zstd fixture
        LC_ALL=C sed -i 's/\x28\xb5\x2f\xfd/ZSTD/g' fixture
    """) as process:
        answer = reader_frames(process.live())
    check_names(answer, process.live())
    assert "is not used: it is damaged" in answer["warnings"][0]


def test_split_units_that_zstd_has_compressed_are_read_or_reported(tmp_path):
    with Process("split-zstd", tmp_path, "idle") as process:
        info = tool.json(process.live(), "st_info")
    is_reported = ".dwo files" in str(info["warnings"])
    assert (info["layout"] == "dwarf") != is_reported
