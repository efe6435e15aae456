"""A fixture as the first process of a container, with a root of its own."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

import builds
from fragile import Fragile

ENTER = """
    mount --bind "$0" "$0" && mount -o remount,bind,ro "$0" &&
    mount -t proc proc "$0/proc" && cd "$0" && pivot_root . . &&
    cd / && exec "$@"
"""


def need_namespaces():
    if subprocess.run(["unshare", "--mount", "--pid", "--fork", "true"]
                      ).returncode or os.geteuid():
        pytest.skip("making namespaces needs root and CAP_SYS_ADMIN")


def make_root(directory, program):
    """With just PROGRAM, and the libraries that it needs."""
    root = Path(tempfile.mkdtemp(dir=directory))
    listing = subprocess.check_output(["ldd", program], text=True)
    libraries = [Path(path) for path in re.findall(r"(/\S+) \(0x", listing)]
    libc = next(path for path in libraries if path.name == "libc.so.6")
    for path in (program, *libraries, libc.with_name("libm.so.6")):
        copy = root / path.relative_to("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    (root / "proc").mkdir()
    return root


class Container(Fragile):
    """Its root is read-only, and has no copy of the agent."""

    def __init__(self, directory, scene, *arguments, launcher=(), root=None):
        need_namespaces()
        root = root or make_root(directory, builds.program("fragile"))
        super().__init__(directory, scene, *arguments, launcher=[
            "unshare", "--mount", "--pid", "--fork", "--kill-child",
            "sh", "-c", ENTER, root, *launcher])

    def program_pid(self):
        return int(
            Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text())

    def sidecar(self, *capabilities):
        """A launcher for what shares just its PIDs, as a debug container."""
        kept = "".join(f",+{name}" for name in capabilities)
        return ["nsenter", "--pid", "--target", str(self.pid), "unshare",
                "--mount-proc", "setpriv", f"--bounding-set=-all{kept}"]
