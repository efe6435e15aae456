"""Skips tests that need more privileges, and runs some as an ordinary user."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

import builds
from debugger import Gdb
from paths import AGENT, LOADER, SOURCE
from targets import TIMEOUT

NOBODY = 65534
AS_NOBODY = ("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}",
             "--clear-groups") if os.geteuid() == 0 else ()


def perf_event_paranoid():
    return int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())


def need_perf(privileged=False):
    paranoid = perf_event_paranoid()
    if os.geteuid() and (privileged or paranoid > 2):
        pytest.skip(f"it needs root (perf_event_paranoid is {paranoid})")


class OrdinaryUser:
    """A copy of the plugin and the fixture that `nobody` can read."""

    def __init__(self, directory):
        self.directory = directory
        self.launcher = AS_NOBODY
        for path in (AGENT, AGENT.with_name("libstplugin.so"),
                     *SOURCE.glob("gdbinit.d/*.py"),
                     builds.program("workload")):
            shutil.copy(path, directory)
        (directory / LOADER.name).write_text(re.sub(
            "@[A-Z]+_DIR@", str(directory),
            (SOURCE / "guile/stplugin.scm.in").read_text()))
        self.program = directory / "fixture"

    def run(self, load, *commands):
        gdb = Gdb("python")
        script = [f"source {self.directory / LOADER.name}", *commands]
        return subprocess.run(
            [*self.launcher, *gdb.command_line(load.lean(), script)],
            env={**gdb.env, "HOME": str(self.directory)}, cwd=self.directory,
            capture_output=True, text=True, timeout=TIMEOUT)


@contextmanager
def ordinary_user():
    paranoid = perf_event_paranoid()
    if paranoid != 2:
        pytest.skip(f"only root can set perf_event_paranoid ({paranoid}) to 2")
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o777)
        yield OrdinaryUser(Path(directory))
