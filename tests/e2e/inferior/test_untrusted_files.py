"""What a target names, we open only if it is a file; and we trust no length."""

import contextlib
import os
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

import builds
import checks
import core_seeds
import tool
from builds import build_id, copy_of
from targets import Process, wait_until


@contextlib.contextmanager
def never_opened(path):
    """A FIFO, whose writer would go on if anyone opened it, even briefly."""
    path.parent.mkdir(parents=True, exist_ok=True)
    os.mkfifo(path)
    writer = subprocess.Popen(["sh", "-c", 'echo; : > "$0"', path],
                              stdout=subprocess.PIPE)
    status = Path(f"/proc/{writer.pid}/status")

    def waits():
        return "State:\tS" in status.read_text()

    try:
        writer.stdout.readline()
        wait_until(waits, "the writer to block")
        yield
        assert waits(), f"{path} was opened"
    finally:
        writer.kill()
        writer.communicate()


def look_at(program):
    """Check that all are found, and give st_info's answer."""
    with Process(program, program.parent, "idle") as process:
        listing = tool.json(process.live(), "show_coroutines")
        assert len(listing["coroutines"]) == checks.total(process.truth)
        return tool.json(process.live(), "st_info")


def assert_refused(info):
    assert info["layout"] == "inferred"
    assert "is not a regular file" in info["warnings"][0]


def test_a_fifo_is_not_opened_as_a_split_unit(tmp_path):
    program = copy_of("split-dwarf", tmp_path)
    assert look_at(program)["layout"] == "dwarf"
    with never_opened(tmp_path / "sched.dwo"):
        assert_refused(look_at(program))


def test_a_fifo_is_not_opened_as_a_shared_debug_file(tmp_path):
    program = copy_of("O0", tmp_path)
    (tmp_path / "link").write_bytes(
        b"shared\0" + bytes.fromhex(build_id(program)))
    builds.run(tmp_path, "objcopy", "--add-section", ".gnu_debugaltlink=link",
               program)
    with never_opened(tmp_path / "shared"):
        assert_refused(look_at(program))

    (tmp_path / "shared").unlink()
    shutil.copy(builds.program("O0"), tmp_path / "shared")
    assert look_at(program)["layout"] == "dwarf"


def test_a_fifo_is_not_opened_as_a_debug_link(tmp_path):
    program = copy_of("debuglink", tmp_path)
    (tmp_path / ".debug").mkdir()
    shutil.copy(builds.program("debuglink").with_name("fixture.debug"),
                tmp_path / ".debug")
    with never_opened(tmp_path / "fixture.debug"):
        assert look_at(program)["layout"] == "dwarf"


def test_a_fifo_is_not_opened_as_a_mapped_file(core, tmp_path):
    with never_opened(tmp_path / core.program.relative_to("/")):
        answer = tool.json(core, "--sysroot", tmp_path, "nn_coroutines")
    assert answer["total"] == checks.total(core.truth)


@pytest.mark.parametrize("path", ["/proc/version", "/dev/null"])
def test_the_kernels_files_are_not_read(core, path):
    assert f"{path} is not a regular file" in tool.run(
        "--core", core.core, "--exe", path, "st_info", status=3)


def test_overlapping_segments_of_notes_are_refused(tmp_path):
    maker = core_seeds.Core(*core_seeds.X86_64)
    notes = maker.notes() * 1000
    count = 60000
    header = bytearray(maker.assemble(0)[:64])
    struct.pack_into("<H", header, 56, count)
    segment = maker.segment(core_seeds.PT_NOTE, 0, 64 + 56 * count, 0,
                            len(notes))
    (tmp_path / "core").write_bytes(header + segment * count + notes)

    assert "segments overlap" in tool.run(
        "--core", tmp_path / "core", "st_info", status=3)


def test_an_export_is_private_whatever_it_replaces(core, tmp_path):
    path = tmp_path / "new.core"
    path.write_text("for all to read")
    path.chmod(0o666)
    with path.open() as held:
        tool.run(*tool.options_for(core), "st_export", "--output", path,
                 umask=0)
        assert held.read() == "for all to read"
    assert path.stat().st_mode & 0o777 == 0o600


def test_another_users_link_is_not_written_through(core, tmp_path):
    if os.geteuid():
        pytest.skip("only root can give a link to another user")
    precious, link = tmp_path / "precious", tmp_path / "answer"
    precious.write_text("kept")
    link.symlink_to(precious)
    os.lchown(link, 65534, 65534)
    assert "another user's symbolic link" in tool.run(
        "--core", core.core, "nn_coroutines", "--output", link, status=2)
    assert precious.read_text() == "kept"
