"""Times the commands on a large core, beside the floor from the same run."""

import os
import re
import statistics
import subprocess
import time
from contextlib import suppress

import checks
from debugger import Gdb
from paths import BUILD, SOURCE, TOOL
from targets import Process

ROUNDS = 7
WALKER = SOURCE / "tests/bench/python_baseline.py"

# Near the most that fit in the default vm.max_map_count.
COROUTINES = 32717
BUILT_IN = 12  # the coroutines that the scene has anyway
BALLAST_MB = 700

CLOCK = {
    "python": "python import time; print(time.monotonic_ns() // 1000)",
    "guile": "guile (begin (display (quotient (get-internal-real-time) 1000))"
             " (force-output))",
}


def time_in_gdb(gdb, target, command):
    """Milliseconds for COMMAND as a new GDB's first, and when typed again."""
    clock = CLOCK[gdb.kind]
    outputs = gdb.run(target, clock, command, clock, command, clock)
    assert not re.search("warning|rror", outputs[1]), outputs[1][:500]
    start, middle, end = map(int, outputs[::2])
    return (middle - start) / 1000, (end - middle) / 1000


class Floor:
    def __init__(self, target, total=None):
        self.total = total or checks.total(target.truth)
        self.command = [
            BUILD / "tests/bench/floor", target.core, *Gdb("python").run(
                target, "output/x &_st_this_vp.thread_q",
                "output/x &((_st_thread_t *) 0)->tlink",
                "output/x &((_st_thread_t *) 0)->context")]

    def time(self):
        count, frames, took = map(
            int, subprocess.check_output(self.command).split())
        assert count == self.total and frames > count
        return took / 1000


def report(label, gdb, target, command, baseline):
    rounds = [(baseline(), *time_in_gdb(gdb, target, command))
              for _ in range(ROUNDS)]
    floor, first, again = map(statistics.median, zip(*rounds))
    print(f"{label:28} {gdb.kind:7} {floor:8.1f} {first:8.1f} "
          f"{first / floor:6.2f} {again:8.1f} {again / floor:6.2f}",
          flush=True)
    return first


def heading(title, baseline):
    print(f"\n{title}; medians of {ROUNDS}, in ms")
    print(f"{'':28} {'GDB':7} {baseline:>8} {'first':>8} {'ratio':>6} "
          f"{'again':>8} {'ratio':>6}")


def listing(directory):
    with Process("O0", directory, "idle", COROUTINES - BUILT_IN) as process:
        target = process.kernel_core()
    floor = Floor(target)
    heading(f"A kernel core with {floor.total} coroutines", "floor")
    for command in ("show_coroutines --group", "nn_coroutines",
                    f"show_coroutines --output {directory}/list",
                    "show_coroutines --state lock_wait --limit 1",
                    "st_doctor --json --output /dev/null", "st_bt the_reader"):
        for kind in CLOCK:
            report(command.replace(f"{directory}/list", "F")[:28], Gdb(kind),
                   target, command, floor.time)
    ours = time_in_gdb(Gdb("python"), target, "show_coroutines --group")[0]
    rivals = {"A walker in GDB's Python": (WALKER, "walk_coroutines")}
    if "SRS_PY" in os.environ:
        rivals["srs.py"] = (os.environ["SRS_PY"], "show_coroutines")
    for label, (path, command) in rivals.items():
        start, output, end = Gdb("python").run(
            target, f"source {path}", CLOCK["python"], command,
            CLOCK["python"], timeout=600)[1:]
        took = (int(end) - int(start)) / 1000
        assert len(output.splitlines()) >= floor.total
        print(f"{label}: {took:.0f} ms, {took / ours:.0f} times --group")


def run_tool(*arguments):
    """Its milliseconds, and its peak of memory in bytes."""
    start = time.monotonic()
    with subprocess.Popen(["/usr/bin/time", "-f%M", TOOL, *arguments],
                          stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE) as child:
        peak = int(child.stderr.read())
    return (time.monotonic() - start) * 1000, peak * 1024


def scaling(directory):
    print(f"\nstplugin --core CORE show_coroutines; medians of {ROUNDS}")
    results = []
    for count in (COROUTINES // 10, COROUTINES):
        with Process("O0", directory, "idle", count - BUILT_IN) as process:
            core = process.kernel_core().core
        rounds = [run_tool("--core", core, "show_coroutines")
                  for _ in range(ROUNDS)]
        results.append((count, *map(statistics.median, zip(*rounds))))
        print("{:6} coroutines {:6.1f} ms {:10} bytes".format(*results[-1]))
        core.unlink()
    (few, fast, small), (many, slow, large) = results
    print(f"Ten times as many take {slow / fast:.1f} times as long, and "
          f"{(large - small) / (many - few):.0f} bytes for each")


def populated_bytes(path):
    return path.stat().st_blocks * 512


def read_time(path):
    """Milliseconds to read the parts of PATH that are not holes."""
    room = memoryview(bytearray(1 << 18))
    start = time.monotonic()
    with open(path, "rb", buffering=0) as file, suppress(OSError):
        at = 0
        while True:  # until SEEK_DATA finds no more
            at = file.seek(at, os.SEEK_DATA)
            end = file.seek(at, os.SEEK_HOLE)
            while at < end:
                at += os.preadv(file.fileno(), [room[:end - at]], at)
    return (time.monotonic() - start) * 1000


def searching(directory):
    cases = {"release": "without -DDEBUG", "stripped": "stripped"}
    for build, what in cases.items():
        with Process(build, directory, "idle", COROUTINES - BUILT_IN,
                     env={"BALLAST_MB": str(BALLAST_MB)}) as process:
            target = process.kernel_core()
        size = populated_bytes(target.core) / 1e9
        heading(f"A search by shape, {what}: {size:.2f} GB populated of "
                f"{target.core.stat().st_size / 1e9:.2f}", "read")
        first = report("nn_coroutines", Gdb("python"), target, "nn_coroutines",
                       lambda: read_time(target.core))
        print(f"{size / first * 1000:.1f} GB of populated memory a second")
        target.core.unlink()
