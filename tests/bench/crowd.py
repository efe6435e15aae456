"""The second scene: coroutines with nearly empty stacks from malloc."""

import re
import statistics
import subprocess

from debugger import Gdb
from listing import (COROUTINES, ROUNDS, Floor, heading, report, run_tool,
                     time_in_gdb)
from paths import TOOL
from pausing import longest_pause
from targets import Process
from workload import Workload

MANY = 320000
GROUP = "show_coroutines --group"


def core_of(directory, count):
    with Process("crowd", directory, count, "idle") as process:
        return process.kernel_core()


def copied_bytes(pid):
    """What the stop copies: only it reads many ranges with one call."""
    calls = subprocess.run(
        ["strace", "-f", "-e", "trace=process_vm_readv", "-e", "verbose=none",
         TOOL, "--pid", str(pid), *GROUP.split()], text=True, check=True,
        stdout=subprocess.DEVNULL, stderr=subprocess.PIPE).stderr
    return sum(int(size) for ranges, size in
               re.findall(r", (\d+), 0\) += (\d+)", calls) if int(ranges) > 1)


def crowd(directory):
    target = core_of(directory, COROUTINES)
    floor = Floor(target, COROUTINES)
    heading(f"A core of {COROUTINES} on malloc's stacks", "floor")
    report(GROUP, Gdb("python"), target, GROUP, floor.time)
    least = statistics.median(floor.time() for _ in range(ROUNDS))
    target.core.unlink()

    few = core_of(directory, 13)
    took = statistics.median(time_in_gdb(Gdb("python"), few, GROUP)[0]
                             for _ in range(ROUNDS))
    print(f"With 13 coroutines: {took:.1f} ms")

    with Workload(directory, COROUTINES, build="crowd") as load:
        pause = longest_pause(load, lambda: run_tool(
            "--pid", str(load.pid), *GROUP.split()))
        print(f"Live, the pause is {pause:.1f} ms, {pause / least:.2f} times "
              f"the floor; it copies {copied_bytes(load.pid) // COROUTINES} "
              f"bytes for each coroutine")


def doctor(directory):
    target = core_of(directory, COROUTINES)
    floor = Floor(target, COROUTINES)
    least = statistics.median(floor.time() for _ in range(ROUNDS))
    print(f"\nst_doctor, live, with {COROUTINES} coroutines; "
          f"the floor is {least:.0f} ms")
    for load, arguments in (("idle", ["idle"]), ("never idle", [])):
        with Process("crowd", directory, COROUTINES, *arguments,
                     spins=not arguments) as process:
            took = statistics.median(
                run_tool("--pid", str(process.pid), "st_doctor")[0]
                for _ in range(ROUNDS))
        print(f"{load:12} {took:4.0f} ms, {took / least:.2f} times the floor")


def footprint(directory):
    print(f"\nOur peak of memory, live, with {MANY} coroutines")
    with Workload(directory, MANY, build="crowd") as load:
        for command in (GROUP, "pmu_stat --duration .2"):
            _, peak = run_tool("--pid", str(load.pid), *command.split())
            print(f"{command:28} {peak / 1e6:6.0f} MB", flush=True)
