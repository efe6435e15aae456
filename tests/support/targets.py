"""Fixtures to look at: running, or as cores. Each comes with its own truth."""

import dataclasses
import json
import os
import resource
import select
import signal
import subprocess
import time
from pathlib import Path

import pytest

import builds
from paths import GDBS

DUMP_LIMIT = 1 << 30
TIMEOUT = int(os.environ.get("TEST_TIMEOUT", 60))
DUMP_SANITIZED = {"ASAN_OPTIONS": "disable_coredump=0:detect_leaks=0"}


@dataclasses.dataclass
class Target:
    """What to give GDB, and what the fixture says of itself."""

    program: Path
    arguments: list  # for GDB's command line
    truth: list
    core: Path = None
    setup: tuple = ()  # commands for GDB to run first

    @property
    def pid(self):
        """The id of a live process, as a string."""
        return self.arguments[1]

    def after(self, *setup):
        return dataclasses.replace(self, setup=setup)

    def actor(self, role):
        return next(actor for actor in self.truth if actor["role"] == role)

    def address(self, role):
        return hex(self.actor(role)["address"])

    def addresses(self, *roles):
        return sorted(hex(actor["address"]) for actor in self.truth
                      if actor["role"] in roles)


def limit(kind, size=DUMP_LIMIT):
    hard = resource.getrlimit(kind)[1]
    if hard != resource.RLIM_INFINITY:
        size = min(size, hard)
    resource.setrlimit(kind, (size, hard))


def allow_core():
    limit(resource.RLIMIT_CORE)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)


def wait_until(condition, what):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.005)


class Process:
    """A running fixture, to be used in a `with` statement."""

    def __init__(self, build, directory, *arguments, launcher=(), env=None,
                 wait=True, spins=False):
        self.program = (
            build if isinstance(build, Path) else builds.program(build))
        self.directory = Path(directory)
        self.files = set(self.directory.iterdir())
        self.child = subprocess.Popen(
            [*launcher, self.program, *map(str, arguments)], cwd=directory,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
            env={**os.environ, **(env or {})},
            preexec_fn=allow_core)
        self.pid = self.child.pid
        self.truth = []
        self.spins = spins or "main" in arguments
        if wait:
            self.wait_until_ready()

    def wait_until_ready(self):
        for line in self.child.stdout:
            if line == "ready\n":
                break
            self.truth.append(json.loads(line))
        else:
            raise AssertionError(f"{self.program} ended before it was ready")
        if not self.spins:
            wait_until(self.is_blocked, "the fixture to block")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.child.kill()
        self.child.communicate()

    def is_blocked(self):
        return all(state_of(tid) == "S"
                   for tid in os.listdir(f"/proc/{self.pid}/task"))

    def write(self, letters):
        """Send LETTERS to the fixture's standard input."""
        self.child.stdin.write(letters)
        self.child.stdin.flush()

    def ticks(self):
        """Ask the `tick` scene for its count."""
        self.write("?")
        assert select.select([self.child.stdout], [], [], TIMEOUT)[0]
        answer = self.child.stdout.readline()
        assert answer, f"the fixture has ended with {self.child.wait()}"
        return int(answer)

    def assert_healthy(self):
        before = self.ticks()
        wait_until(lambda: self.ticks() > before, "the fixture to go on")

    def as_form(self, form):
        return getattr(self, form)()

    def live(self):
        return Target(self.program, ["-p", str(self.pid)], self.truth)

    def as_core(self, core):
        return Target(self.program, [str(self.program), str(core)],
                      self.truth, core)

    def gcore(self):
        core = self.directory / "gcore"
        subprocess.run(
            [GDBS["python"], "-nx", "-batch", "-readnever", "-p",
             str(self.pid), "-ex", f"gcore {core}"],
            check=True, capture_output=True, timeout=TIMEOUT,
            preexec_fn=lambda: limit(resource.RLIMIT_FSIZE))
        assert core.stat().st_size < DUMP_LIMIT
        return self.as_core(core)

    def kernel_core(self, send=signal.SIGQUIT):
        """End the process with a dump; with no signal, it ends by itself."""
        pattern = Path("/proc/sys/kernel/core_pattern").read_text().strip()
        if pattern.startswith("|") or "/" in pattern:
            pytest.skip(f"only root can change core_pattern ({pattern})")
        if resource.getrlimit(resource.RLIMIT_CORE)[1] == 0:
            pytest.skip("only root can raise the limit on cores above 0")
        if send:
            self.files = set(self.directory.iterdir())
            self.child.send_signal(send)
        self.child.wait(TIMEOUT)
        (core,) = set(self.directory.iterdir()) - self.files
        return self.as_core(core)


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


def through_gdbserver(process, *setup):
    command = f"target remote | gdbserver --once --attach - {process.pid}"
    return Target(process.program, ["-ex", command], process.truth,
                  setup=setup)
