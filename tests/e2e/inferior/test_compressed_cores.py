"""Cores that zstd, lz4, xz or gzip has compressed."""

import bz2
import os
import struct
import subprocess

import pytest

import tool
from debugger import parse


@pytest.mark.parametrize("packer", [
    "zstd", "zstd --long=31", "pzstd", "lz4", "xz -0", "gzip"])
def test_a_core_opens_whole_in_parts_or_cut_short(target_of, tmp_path,
                                                  packer):
    target = target_of("kernel_core", "O0", "idle")
    data = target.core.read_bytes()

    def pack(part):
        return subprocess.run([*packer.split(), "-c"], input=part, check=True,
                              capture_output=True).stdout

    def listing(contents):
        (tmp_path / "packed").write_bytes(contents)
        return tool.run("--core", tmp_path / "packed", "show_coroutines",
                        "--json", env={"TMPDIR": str(tmp_path)})

    plain = tool.run("--core", target.core, "show_coroutines", "--json")
    assert listing(pack(data)) == plain
    assert listing(pack(data[:5000]) + pack(data[5000:])) == plain
    if packer.startswith(("xz", "gzip")):
        between = bytes(512)
    else:
        between = struct.pack("<II", 0x184d2a5f, 3) + b"abc"
        assert listing(between * 2 + pack(data)) == plain
    assert listing(pack(data[:5000]) + between + pack(data[5000:])
                   + between) == plain
    cut = parse(listing(pack(data[:-5000]) + pack(data[-5000:])[:20]))
    assert not cut["complete"] and "cut short" in cut["warnings"][0]
    assert os.listdir(tmp_path) == ["packed"]
    assert "will not be overwritten" in tool.run(
        "--core", "packed", "st_export", "--format", "core", "--output",
        tmp_path / "packed", cwd=tmp_path, status=2)


def test_a_core_that_cannot_be_unpacked_gets_the_cause(core, tmp_path):
    head = core.core.read_bytes()[:5000]
    (tmp_path / "bz2").write_bytes(bz2.compress(head))
    (tmp_path / "long").write_bytes(subprocess.check_output(
        ["zstd", "--long=31"], input=head))
    assert "compressed by bzip2" in tool.run("--core", tmp_path / "bz2",
                                             status=3)
    assert "not enough memory" in tool.run(
        "--core", tmp_path / "long", status=3,
        launcher=["prlimit", f"--as={1 << 30}"])
