"""The program survives GDB's death, or SIGSTOP, at any moment of pmu_stat."""

import os
import random
import signal
import time

import pytest

from builds import preloadable
from debugger import Gdb
from fragile import Fragile
from step_signals import BRIEF, assert_survives, signal_after, start_gdb, sweep

SIGNALS = ["SIGHUP", "SIGTERM", "SIGKILL", "SIGSTOP"]


@pytest.fixture
def library(tmp_path):
    return preloadable("signal_at_step", tmp_path)


@pytest.mark.thorough
@pytest.mark.parametrize("name", SIGNALS)
@pytest.mark.parametrize("options, collector", [("", "helper thread"),
                                                ("--outside", "from outside")])
def test_it_survives_a_signal_at_every_step(system_gdb, library, tmp_path,
                                            options, collector,
                                            name):
    assert collector in sweep(
        system_gdb, library, lambda: Fragile(tmp_path, "idle"),
        f"{BRIEF} {options}", name)


@pytest.mark.thorough
@pytest.mark.parametrize("kind, scene, sleepers, command, moments", [
    ("python", "busy", 10000, BRIEF, 40),
    ("python", "busy", 0, "pmu_stat start; pmu_stat read; pmu_stat stop", 60),
    ("python", "loading", 0, BRIEF, 40),
    ("guile", "sigwait", 0, BRIEF, 40),
    ("guile", "busy", 0, "pmu_record --duration 5ms", 20)])
def test_it_survives_a_signal_at_random_moments(tmp_path, kind, scene, sleepers,
                                                command, moments):
    def run(name, delay):
        """Return for how long GDB ran, from the start of the command."""
        with Fragile(tmp_path, scene, sleepers) as process:
            with start_gdb(Gdb(kind), process, command) as gdb:
                assert "begun\n" in gdb.stdout
                begun = time.monotonic()
                time.sleep(delay)
                if name:
                    os.kill(process.pid if name == "SIGSTOP" else gdb.pid,
                            signal.Signals[name])
                gdb.stdout.read()
            took = time.monotonic() - begun
            assert_survives(process, name == "SIGSTOP")
        return took

    span = run(None, 0)
    chance = random.Random(1)
    for moment in range(moments):
        run(SIGNALS[moment % len(SIGNALS)], chance.uniform(0, span))


@pytest.mark.thorough
def test_a_later_gdb_clears_away_what_a_killed_one_left(system_gdb, library,
                                                        tmp_path):
    leftovers = 0
    with Fragile(tmp_path, "idle") as process:
        for step in range(10, 200, 15):
            signal_after(system_gdb, library, process, BRIEF, "SIGKILL", step)
            leftovers += "agent" in (process.proc / "maps").read_text()
            *_, output = system_gdb.run(process.lean(), "pmu_stat stop", BRIEF)
            assert "helper thread" in output
            assert "agent" not in (process.proc / "maps").read_text()
    assert leftovers
