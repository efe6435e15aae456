"""Times the commands on a large core, beside the floor from the same run."""

import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

import checks  # noqa: E402
from debugger import Gdb  # noqa: E402
from places import BUILD  # noqa: E402
from subjects import Process  # noqa: E402

ROUNDS = 7

# Near the most that fit in the default vm.max_map_count.
COROUTINES = 32717
CAST = 12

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
        count, frames, time = map(
            int, subprocess.check_output(self.command).split())
        assert count == self.total and frames > count
        return time / 1000


def report(label, gdb, subject, command, baseline):
    rounds = [(baseline(), *time_in_gdb(gdb, subject, command))
              for _ in range(ROUNDS)]
    floor, first, again = map(statistics.median, zip(*rounds))
    print(f"{label:28} {gdb.kind:7} {floor:8.1f} {first:8.1f} "
          f"{first / floor:6.2f} {again:8.1f} {again / floor:6.2f}",
          flush=True)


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


def main():
    for benchmark in (listing,):
        with tempfile.TemporaryDirectory() as directory:
            benchmark(Path(directory))


if __name__ == "__main__":
    main()
