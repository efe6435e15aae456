"""Watching the `stalls` fixture, and comparing with its own record."""

import contextlib
import os
import re
import signal
from pathlib import Path

import pytest

import tool
from debugger import parse
from fragile import filtered
from targets import Process


class Stalling(Process):
    def __init__(self, directory, *arguments, build="stalls", **options):
        super().__init__(build, directory, *arguments, spins=True, **options)

    def watch(self, *words, perf=True, status=0):
        launcher = () if perf else filtered("refuse", "perf_event_open")
        return parse(tool.run("--pid", self.pid, *words, "--json",
                              launcher=launcher, status=status))

    def planted(self):
        """End it, and give the start and the length of each stall."""
        self.child.kill()
        lines = self.child.stdout.read().splitlines()
        assert not [line for line in lines if "changed" in line]
        return [tuple(map(int, line.split())) for line in lines]


def shortfall_us(answer):
    """How much longer its stalls may be, as the answer itself warns."""
    warned = re.search(r"up to (\d+) ms longer", " ".join(answer["warnings"]))
    return int(warned[1]) * 1000 if warned else 0


def match_planted(answer, planted):
    """The stall for each planted one that lies within the watch."""
    origin, matched = answer["started_unix_us"], []
    for start, length in planted:
        if not 5000 < start - origin < answer["duration_us"] - length - 15000:
            continue
        slack = max(10000, length / 10, shortfall_us(answer))
        found = [stall for stall in answer["stalls"]
                 if abs(origin + stall["start_us"] - start) <= slack
                 and abs(stall["duration_us"] - length) <= slack]
        assert len(found) == 1, (start - origin, length, answer)
        matched += found
    assert len(matched) >= 2
    return matched


def blamed(answer):
    return [stall for stall in answer["stalls"] if stall["coroutine"]]


def functions(row):
    return [frame["function"] for frame in row["frames"]]


@contextlib.contextmanager
def cgroup(pid, controller, files):
    """Put PID in a new cgroup. FILES has a file's name for each version."""
    root = Path("/sys/fs/cgroup")
    is_old = (root / controller / "tasks").exists()
    group = (root / controller if is_old else root) / f"stplugin-{pid}"
    try:
        group.mkdir()
    except OSError:
        pytest.skip("making a cgroup needs root, and a writable /sys")
    try:
        if not (group / files[not is_old]).exists():
            pytest.skip(f"only root can enable the {controller} controller")
        (group / "cgroup.procs").write_text(str(pid))
        yield group / files[not is_old], is_old
    finally:
        with contextlib.suppress(OSError):
            (group.parent / "cgroup.procs").write_text(str(pid))
        os.rmdir(group)


@contextlib.contextmanager
def freezer(pid):
    """Gives a function that freezes PID, or with False thaws it."""
    with cgroup(pid, "freezer", ("freezer.state", "cgroup.freeze")) as (
            file, is_old):
        def freeze(on):
            file.write_text(("THAWED", "FROZEN")[on] if is_old else str(+on))

        try:
            yield freeze
        finally:
            freeze(False)


@contextlib.contextmanager
def stopper(pid):
    """The same with SIGSTOP and SIGCONT."""
    yield lambda on: os.kill(pid, signal.SIGSTOP if on else signal.SIGCONT)
