"""Signals for GDB or its program, after a chosen step of a command."""

import os
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

from paths import LOADER
from targets import TIMEOUT, wait_until

BRIEF = "pmu_stat --duration 5ms -e page-faults --mode sample"

# A run spends most of its time waiting.
RUNS_AT_ONCE = 4


def start_gdb(gdb, process, command, **env):
    """Its output ends when the guard process has ended too."""
    target = process.lean("set auto-solib-add off")
    script = [f"source {LOADER}", "nn_coroutines", "cd /.", "echo begun\\n",
              *command.split("; "), "cd /"]
    return subprocess.Popen(
        gdb.command_line(target, script), env={**gdb.env, **env}, text=True,
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT)


def assert_survives(process, was_stopped):
    if was_stopped:
        wait_until(process.is_job_stopped, "the SIGSTOP to take effect")
        os.kill(process.pid, signal.SIGCONT)
    process.assert_unharmed()


def signal_after(gdb, library, process, command, name, step):
    """Send the signal NAME after STEP, and see that SURVIVOR is unharmed.

    Return how many steps there were, or None if GDB died; and its output.
    """
    victim = process.pid if name == "SIGSTOP" else 0
    plan = f"{step} {signal.Signals[name].value} {victim}"
    with start_gdb(gdb, process, command, LD_PRELOAD=library,
                   SIGNAL_AT_STEP=plan) as child:
        output = child.communicate(timeout=TIMEOUT)[0]
    counted = re.search(r"^steps: (\d+)", output, re.M)
    steps = counted and int(counted[1])
    try:
        assert_survives(process, victim and 0 < step <= steps)
    except Exception as failure:
        raise AssertionError(f"{name} at step {step}:\n{output}") from failure
    return steps, output


def sweep(gdb, library, start_process, command, name, stride=1):
    """Strike at every step in turn. Return the output of a quiet run."""
    def run(step):
        with start_process() as process:
            return signal_after(gdb, library, process, command, name, step)

    total, output = run(0)
    chosen = range(1, total + 1, stride)
    with ThreadPoolExecutor(RUNS_AT_ONCE) as pool:
        struck = [steps is None or step <= steps for step, (steps, _)
                  in zip(chosen, pool.map(run, chosen))]
    assert sum(struck) > len(struck) // 2, "too few runs got that far"
    return output
