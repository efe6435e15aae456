"""The longest time for which a program that is looked at does not run."""

import statistics
import subprocess
import time

from debugger import Gdb
from listing import COROUTINES, ROUNDS, Floor
from paths import TOOL
from targets import Process
from workload import Workload


def longest_pause(load, look):
    """Milliseconds, as the program itself sees them."""
    pauses = []
    for _ in range(ROUNDS):
        load.do("r")
        look()
        pauses.append(load.do("r")[0] / 1e6)
    return statistics.median(pauses)


def pause(directory):
    with Process("O0", directory, "idle", COROUTINES - 12) as process:
        floor = Floor(process.kernel_core())
    least = statistics.median(floor.time() for _ in range(ROUNDS))
    print(f"\nThe pause from show_coroutines --group; medians of {ROUNDS}, in "
          f"ms; the floor is {least:.1f}\n{'coroutines':>10} {'no one':>8} "
          f"{'stplugin':>9} {'gdb -p':>8} {'/floor':>7} {'gdb/ours':>9}")
    for count in (400, COROUTINES):
        with Workload(directory, "pauses", count - 7) as load:
            load.do("??")
            alone = longest_pause(load, lambda: time.sleep(0.1))
            ours = longest_pause(load, lambda: subprocess.run(
                [TOOL, "--pid", str(load.pid), "show_coroutines", "--group"],
                stdout=subprocess.DEVNULL, check=True))
            gdbs = longest_pause(load, lambda: Gdb("python").run(
                load.live(), "show_coroutines --group"))
        print(f"{count:10} {alone:8.2f} {ours:9.2f} {gdbs:8.1f} "
              f"{ours / least:7.2f} {gdbs / ours:9.0f}", flush=True)
