"""What st_top and st_stalls cost a busy program, and cost themselves."""

import os
import statistics
import subprocess
import time
from pathlib import Path

from listing import COROUTINES
from paths import TOOL
from workload import Workload

ROUNDS = 3
SECONDS = 3


def usage(pid):
    """Its seconds of CPU time, and its resident bytes."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return ((int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"),
            int(fields[21]) * os.sysconf("SC_PAGESIZE"))


def work_rate(load):
    """The program's work in a second, and its longest pause in ms."""
    load.do("rw")
    start = time.monotonic()
    time.sleep(SECONDS)
    pause, work = load.do("rw")
    return work / (time.monotonic() - start), pause / 1e6


def watched(load, command):
    alone, usual_pause = work_rate(load)
    with subprocess.Popen([TOOL, "--pid", str(load.pid), *command.split()],
                          stdout=subprocess.DEVNULL) as tool:
        time.sleep(1.5)
        cpu, size = usage(tool.pid)
        rate, pause = work_rate(load)
        cpu_after, size_after = usage(tool.pid)
        tool.kill()
    return (usual_pause, pause, 100 * (1 - rate / alone),
            100 * (cpu_after - cpu) / SECONDS, (size_after - size) / 1e6)


def watching(directory):
    print(f"\nWatching {COROUTINES} coroutines for {SECONDS} s; medians of "
          f"{ROUNDS}\n{'':10} {'pause alone':>12} {'watched':>8} "
          f"{'work lost':>10} {'our CPU':>8} {'our growth':>11}")
    with Workload(directory, COROUTINES, build="crowd") as load:
        for command in ("st_top --count 100", "st_stalls --duration 100s"):
            figures = map(statistics.median, zip(
                *(watched(load, command) for _ in range(ROUNDS))))
            print("{:10} {:9.1f} ms {:5.1f} ms {:9.1f}% {:7.1f}% {:8.1f} MB"
                  .format(command.split()[0], *figures), flush=True)
