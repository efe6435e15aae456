"""How right pmu_stat is, and what it costs the program."""

import signal
import statistics
import time

from debugger import Gdb, parse
from pmu_checks import event, rows_by_address
from workload import Workload

ROUNDS = 5
MODES = {"default": "", "exact": "--mode exact", "sample": "--mode sample"}


def totals(directory):
    """Both count while the program is stopped before and after."""
    names = ["task-clock", "page-faults", "context-switches"]
    print(f"\nTotals over perf stat's, for one window\n{'':8}",
          *(f"{name:>17}" for name in names))
    for label, options in MODES.items():
        with Workload(directory, "burn") as load:
            perf = (f"perf stat -x, -o {directory}/perf -e {','.join(names)} "
                    f"-t {load.pid} --no-inherit")
            *_, output, _ = Gdb("python").run(
                load.live(),
                f"shell {perf} & echo $! > {directory}/pid; sleep 0.5",
                load.send("f" * 100), f"pmu_stat --json --outside {options}",
                f"shell kill -{signal.SIGINT} $(cat {directory}/pid); sleep .5")
        theirs = [float(line.split(",")[0]) for line in
                  (directory / "perf").read_text().splitlines() if "," in line]
        theirs[0] *= 1e6
        print(f"{label:8}", *(
            f"{event(parse(output), name)['count'] / count:17.4f}"
            for name, count in zip(names, theirs)), flush=True)


def shares(directory):
    print("\nShares of a 1:2:4 load (14.3, 28.6 and 57.1%), in percent")
    for label, options in MODES.items():
        with Workload(directory, "burn", 400000) as load:
            answer, = Gdb("python").json(load.live(), f"pmu_stat {options}")
        times = [rows_by_address(answer)[each]["counts"]["task-clock"]
                 for each in load.addresses("burner")]
        found = [100 * each / sum(times) for each in times]
        worst = max(abs(share - 100 * weight / 7)
                    for share, weight in zip(found, (1, 2, 4)))
        print(f"{label:8} {answer['mode']:7}",
              *(f"{share:6.1f}" for share in found),
              f"  off by {worst:.1f} points", flush=True)


def work_rate(load):
    start, before = time.monotonic(), load.do("?")[0]
    time.sleep(0.5)
    return (load.do("?")[0] - before) / (time.monotonic() - start)


def cost(directory):
    gdb = Gdb("python")
    print(f"\nWork lost while the agent counts; medians of {ROUNDS}\n"
          f"{'switches/s':>10} {'asked':8} {'mode':7} {'lost':>7} "
          f"{'estimate':>9}")
    for rate in (1000, 200000):
        for label, options in MODES.items():
            rounds = []
            with Workload(directory, "switch", rate) as load:
                for _ in range(ROUNDS):
                    before = work_rate(load)
                    gdb.run(load.live(), f"pmu_stat start {options}")
                    time.sleep(0.5)
                    during = work_rate(load)
                    answer, = gdb.json(load.live(), "pmu_stat stop")
                    free = (before + work_rate(load)) / 2
                    rounds.append((100 - 100 * during / free,
                                   answer["cost_percent"]))
            lost, estimate = map(statistics.median, zip(*rounds))
            print(f"{rate:10} {label:8} {answer['mode']:7} {lost:6.1f}% "
                  f"{estimate:8.1f}%", flush=True)
