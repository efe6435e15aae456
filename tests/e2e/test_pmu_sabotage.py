"""The program survives GDB's death, or a SIGSTOP, at any moment of pmu_stat."""

import os
import random
import re
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import loads
from debugger import Gdb
from places import LOADER
from subjects import PATIENCE, wait_until
from survivors import Survivor

BRIEF = "pmu_stat --duration 5ms -e page-faults --mode sample"
SIGNALS = ["SIGHUP", "SIGTERM", "SIGKILL", "SIGSTOP"]

# A run spends most of its time waiting.
RUNS_AT_ONCE = 4


@pytest.fixture(scope="module")
def saboteur(tmp_path_factory):
    return loads.preloadable("saboteur", tmp_path_factory.mktemp("saboteur"))


def start_gdb(gdb, survivor, command, **env):
    """Its output ends when the guard process has ended too."""
    subject = survivor.lean("set auto-solib-add off")
    script = [f"source {LOADER}", "nn_coroutines", "cd /.", "echo begun\\n",
              *command.split("; "), "cd /"]
    return subprocess.Popen(
        gdb.command_line(subject, script), env={**gdb.env, **env}, text=True,
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT)


def assert_survival(survivor, was_stopped):
    if was_stopped:
        wait_until(survivor.is_job_stopped, "the SIGSTOP to take effect")
        survivor.child.send_signal(signal.SIGCONT)
    survivor.assert_unharmed()


@pytest.mark.parametrize("name", SIGNALS)
@pytest.mark.parametrize("scene, command", [
    ("idle", BRIEF), ("idle", f"{BRIEF} --outside")])
def test_at_every_step(system_gdb, saboteur, tmp_path, scene, command, name):
    def run(step):
        with Survivor(tmp_path, scene) as survivor:
            victim = survivor.pid if name == "SIGSTOP" else 0
            with start_gdb(system_gdb, survivor, command, LD_PRELOAD=saboteur,
                           SABOTAGE=f"{step} {signal.Signals[name].value} "
                                    f"{victim}") as gdb:
                output = gdb.communicate(timeout=PATIENCE)[0]
            steps = re.search(r"^steps: (\d+)", output, re.M)
            struck = not steps or 0 < step <= int(steps[1])
            try:
                assert_survival(survivor, victim and struck)
            except Exception as failure:
                raise AssertionError(f"step {step}:\n{output}") from failure
            return struck, output

    _, output = run(0)
    steps = int(re.search(r"^steps: (\d+)", output, re.M)[1])
    assert ("helper thread" in output) == ("--outside" not in command)
    with ThreadPoolExecutor(RUNS_AT_ONCE) as pool:
        strikes = sum(hit for hit, _ in pool.map(run, range(1, steps + 1)))
    assert strikes > steps // 2


@pytest.mark.parametrize("kind, scene, sleepers, command, moments", [
    ("python", "busy", 10000, BRIEF, 40),
    ("python", "busy", 0, "pmu_stat start; pmu_stat read; pmu_stat stop", 60),
    ("python", "loading", 0, BRIEF, 40),
    ("guile", "sigwait", 0, BRIEF, 40),
    ("guile", "busy", 0, "pmu_record --duration 5ms", 20)])
def test_at_random_moments(tmp_path, kind, scene, sleepers, command, moments):
    def run(name, delay):
        """Return for how long GDB ran, from the start of the command."""
        with Survivor(tmp_path, scene, sleepers) as survivor:
            with start_gdb(Gdb(kind), survivor, command) as gdb:
                assert "begun\n" in gdb.stdout
                begun = time.monotonic()
                time.sleep(delay)
                if name:
                    os.kill(survivor.pid if name == "SIGSTOP" else gdb.pid,
                            signal.Signals[name])
                gdb.stdout.read()
            took = time.monotonic() - begun
            assert_survival(survivor, name == "SIGSTOP")
        return took

    span = run(None, 0)
    chance = random.Random(1)
    for moment in range(moments):
        run(SIGNALS[moment % len(SIGNALS)], chance.uniform(0, span))


def test_a_later_gdb_clears_away_what_a_killed_one_left(system_gdb, saboteur,
                                                        tmp_path):
    leftovers = 0
    with Survivor(tmp_path, "idle") as survivor:
        for step in range(10, 200, 15):
            with start_gdb(system_gdb, survivor, BRIEF, LD_PRELOAD=saboteur,
                           SABOTAGE=f"{step} 9 0") as gdb:
                gdb.communicate(timeout=PATIENCE)
            survivor.assert_unharmed()
            leftovers += "agent" in (survivor.proc / "maps").read_text()
            *_, output = system_gdb.run(survivor.lean(), "pmu_stat stop", BRIEF)
            assert "helper thread" in output
            assert "agent" not in (survivor.proc / "maps").read_text()
    assert leftovers
