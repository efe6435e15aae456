"""Times the commands on a large core, beside the floor from the same run."""

import os
import re
import statistics
import subprocess
import time
from contextlib import suppress

import checks
from debugger import Gdb
from places import BUILD
from subjects import Process

ROUNDS = 7

# Near the most that fit in the default vm.max_map_count.
COROUTINES = 32717
CAST = 12
BALLAST_MB = 700

CLOCK = {
    "python": "python import time; print(time.monotonic_ns() // 1000)",
    "guile": "guile (begin (display (quotient (get-internal-real-time) 1000))"
             " (force-output))",
}


def time_in_gdb(gdb, subject, command):
    """Milliseconds for COMMAND as a new GDB's first, and when typed again."""
    clock = CLOCK[gdb.kind]
    outputs = gdb.run(subject, clock, command, clock, command, clock)
    assert not re.search("warning|rror", outputs[1]), outputs[1][:500]
    start, middle, end = map(int, outputs[::2])
    return (middle - start) / 1000, (end - middle) / 1000


class Floor:
    def __init__(self, subject):
        self.total = checks.total(subject.truth)
        self.command = [
            BUILD / "tests/bench/floor", subject.core, *Gdb("python").run(
                subject, "output/x &_st_this_vp.thread_q",
                "output/x &((_st_thread_t *) 0)->tlink",
                "output/x &((_st_thread_t *) 0)->context")]

    def time(self):
        count, frames, took = map(
            int, subprocess.check_output(self.command).split())
        assert count == self.total and frames > count
        return took / 1000


def report(label, gdb, subject, command, baseline):
    rounds = [(baseline(), *time_in_gdb(gdb, subject, command))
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
    with Process("O0", directory, "idle", COROUTINES - CAST) as process:
        subject = process.kernel_core()
    floor = Floor(subject)
    heading(f"A kernel core with {floor.total} coroutines", "floor")
    for command in ("show_coroutines --group", "nn_coroutines",
                    f"show_coroutines --output {directory}/list",
                    "st_bt favourite"):
        for kind in CLOCK:
            report(command.replace(f"{directory}/list", "F"), Gdb(kind),
                   subject, command, floor.time)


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
        with Process(build, directory, "idle", COROUTINES - CAST,
                     env={"ZOO_BALLAST_MB": str(BALLAST_MB)}) as process:
            subject = process.kernel_core()
        size = populated_bytes(subject.core) / 1e9
        heading(f"A search by shape, {what}: {size:.2f} GB populated of "
                f"{subject.core.stat().st_size / 1e9:.2f}", "read")
        first = report("nn_coroutines", Gdb("python"), subject, "nn_coroutines",
                       lambda: read_time(subject.core))
        print(f"{size / first * 1000:.1f} GB of populated memory a second")
        subject.core.unlink()
