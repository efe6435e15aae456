"""Coroutines as threads, beside plain gdbserver and native GDB."""

import statistics
import time

from debugger import Gdb
from listing import CLOCK
from serving import FIRST_WORKER, Client, address_of, at
from targets import Process, Target, through_gdbserver

CROWD = 30000
STEPS = 3
HITS = 2000
NOW = CLOCK["python"]


def served(process):
    return Target(process.program, [], []), (f"st_attach {process.pid}",)


def elapsed(target, setup, *commands):
    """Milliseconds for each of COMMANDS."""
    timed = [each for command in commands for each in (command, NOW)]
    outputs = Gdb("python").run(target, *setup, NOW, *timed)[len(setup):]
    times = [int(each) / 1000 for each in outputs[::2]]
    return [after - before for before, after in zip(times, times[1:])]


def compare(label, ours, baseline):
    print(f"{label:44} {ours:8.2f} {baseline:9.2f} {ours / baseline:6.2f}",
          flush=True)


def next_time(target, setup):
    stop = (f"tbreak {at('WOKEN')}", "continue")
    return statistics.mean(elapsed(target, (*setup, *stop), *["next"] * STEPS))


def hit_time(target, setup, *commands):
    start = ("set var pause_us = 0", "set var rounds = 0")
    return elapsed(target, (*setup, *start, *commands), "continue")[0]


def rate(process):
    before = process.ticks()
    time.sleep(2)
    return (process.ticks() - before) / 2000


def locked_hit(process):
    """Only the main coroutine is resumed, and it never gets there."""
    Gdb("python").run(process.live(), "set var pause_us = 0")
    with Client(process.pid) as client:
        client.ask(f"Z0,{address_of(process, 'twice'):x},1")
        client.send(f"vCont;c:{process.pid:x}")
        return 1 / rate(process)


def stepping(directory):
    print(f"\nThrough serve, in ms\n{'':44} {'ours':>8} {'baseline':>9} ratio")
    with Process("workers", directory, 0, 1000, spins=True) as process:
        plain = next_time(through_gdbserver(process, "set sysroot"), ())
    with Process("workers", directory, CROWD, spins=True) as process:
        compare(f"next among {CROWD}; gdbserver, 1000 threads",
                next_time(*served(process)), plain)
        listing = ["show_coroutines --group"] * 5
        compare("show_coroutines --group; native",
                statistics.median(elapsed(*served(process), *listing)),
                statistics.median(elapsed(process.live(), (), *listing)))
    with Process("workers", directory, spins=True) as process:
        hits, end = f"break {at('COUNT')}", f"rounds >= {HITS}"
        native = hit_time(process.live(), (), f"{hits} if {end}") / HITS
        compare("a hit, break with thread; a native condition", hit_time(
            *served(process), f"{hits} thread {FIRST_WORKER} if {end}") / HITS,
            native)
    with Process("workers", directory, spins=True) as process:
        compare("a hit under scheduler-locking; the same", locked_hit(process),
                native)
        alone = rate(process)
        with Client(process.pid) as client:
            client.send("vCont;c")
            compare("rounds in a ms, no breakpoint; not traced", rate(process),
                    alone)
