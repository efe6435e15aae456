"""The `load` fixture: what its jobs do, and how to see what is left in it."""

import os
import re
import select
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

import builds
from debugger import Gdb
from paths import BUILD, FIXTURES, LOADER, SOURCE
from targets import TIMEOUT, Process

AGENT = BUILD / ".libs" / "libstplugin-agent.so"
NOBODY = 65534

# From workload.c.
FAULTS = [100, 200, 400]
SWITCHES = [11, 21, 41]
SHORT_LIVED_FAULTS = [30, 60, 90, 120]
THREAD_FAULTS = 500
RECURSION = 50


def need_perf(privileged=False):
    paranoid = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    if os.geteuid() and (privileged or paranoid > 2):
        pytest.skip(f"it needs root (perf_event_paranoid is {paranoid})")


class Workload(Process):
    def __init__(self, directory, scene="idle", *arguments, build="workload",
                 **options):
        need_perf()
        super().__init__(build, directory, scene, *arguments,
                         spins=scene != "idle", **options)
        os.fchmod(self.child.stdin.fileno(), 0o666)  # for an ordinary user

    def send(self, letters):
        """A GDB command that asks for jobs, to be done once it runs."""
        return f"shell printf {letters} > /proc/{self.pid}/fd/0"

    def lean(self, *setup):
        """Live, without libc's debug information: half of GDB's start."""
        return self.live().after("set debug-file-directory /none", *setup)

    def windows(self, gdb, jobs, *commands):
        """The answer of each, from a window that ends when JOBS are done."""
        paths = [self.directory / f"answer-{number}"
                 for number in range(len(commands))]
        script = ["break landmark"]
        for command, path in zip(commands, paths):
            name, _, options = command.partition(" ")
            path.unlink(missing_ok=True)
            script += [self.send(jobs + "l"),
                       f"{name} --duration 50s --output {path} {options}"]
        outputs = gdb.run(self.lean(), *script)[2::2]
        return [path.read_text() if path.exists() else output
                for path, output in zip(paths, outputs)]

    def answers(self, count):
        lines = b""
        while lines.count(b"\n") < count:
            assert select.select([self.child.stdout], [], [], TIMEOUT)[0]
            lines += os.read(self.child.stdout.fileno(), 1) or b"ended\n"
        return [int(line) for line in lines.split()]

    def do(self, letters):
        self.child.stdin.write(letters)
        self.child.stdin.flush()
        return self.answers(len(letters))

    def addresses(self, role):
        return [hex(actor["address"]) for actor in self.truth
                if actor["role"] == role]

    def footprint(self):
        """All of the process that a collector must leave as it was."""
        proc = Path(f"/proc/{self.pid}")
        status = (proc / "status").read_text()
        return {
            "threads": os.listdir(proc / "task"),
            "descriptors": sorted(os.listdir(proc / "fd")),
            "mappings": [line for line in
                         (proc / "maps").read_text().splitlines()
                         if not line.endswith(("[heap]", "[stack]"))],
            "signals": re.findall(r"^(?:SigPnd|ShdPnd|SigBlk|SigIgn).*", status,
                                  re.M),
            "stopped": bool(re.search(r"^State:\s+[Tt]", status, re.M)),
        }


def retry_longer(attempt, is_enough, least=0.15):
    """ATTEMPT(seconds), and again for longer if the machine was too busy."""
    for seconds in (least, 2, 15):
        if is_enough(result := attempt(seconds)):
            break
    return result


def preloadable(name, directory):
    """Build the fixture NAME as a library, and return its path."""
    path = directory / f"{name}.so"
    subprocess.run(["gcc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", path,
                    FIXTURES / f"perf/{name}.c"], check=True)
    return str(path)


def rows_by_address(answer):
    return {row["address"]: row for row in answer["coroutines"]}


def event(answer, name):
    return next(each for each in answer["events"] if each["name"] == name)


class OrdinaryUser:
    """A copy of the plugin and the fixture that `nobody` can read."""

    def __init__(self, directory):
        self.directory = directory
        self.launcher = ("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}",
                         "--clear-groups") if os.geteuid() == 0 else ()
        for path in (AGENT, AGENT.with_name("libstplugin.so"),
                     *SOURCE.glob("gdbinit.d/*.py"), builds.program("workload")):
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
    paranoid = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    if paranoid != 2:
        pytest.skip(f"only root can set perf_event_paranoid ({paranoid}) to 2")
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o777)
        yield OrdinaryUser(Path(directory))
