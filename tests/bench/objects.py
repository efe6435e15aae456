"""Times st_instances and st_refs on a large core, beside reading it."""

import os
import re
import resource

from debugger import Gdb
from listing import CLOCK, heading, populated_bytes, read_time, report
from targets import Process

BALLAST_MB = 2000
DUMP_LIMIT = 3 << 30

PEAK = ("python print([line.split()[1] for line in open('/proc/self/status') "
        "if line.startswith('VmHWM')][0])")


def find_time(gdb, target):
    """Milliseconds for GDB's `find` of one vtable pointer."""
    (files,) = gdb.run(target, "info files")
    loads = [(int(start, 16), int(end, 16)) for start, end in
             re.findall(r"(0x\w+) - (0x\w+) is load", files)]
    start, end = max(loads, key=lambda load: load[1] - load[0])
    before, found, after = gdb.run(
        target, CLOCK["python"],
        f"find /g {start:#x}, {end - 1:#x}, *(long *) server", CLOCK["python"])
    assert target.address("server") in found, found
    return (int(after) - int(before)) / 1000


def peak_growth(gdb, target, command):
    """Megabytes by which COMMAND raises GDB's peak of resident memory."""
    before, _, after = gdb.run(target, PEAK, command, PEAK)
    return (int(after) - int(before)) / 1024


def objects(directory):
    gdb = Gdb("python")
    with Process("objects-O2", directory, "ballast", BALLAST_MB) as process:
        resource.prlimit(process.pid, resource.RLIMIT_CORE,
                         (DUMP_LIMIT, resource.getrlimit(
                             resource.RLIMIT_CORE)[1]))
        target = process.kernel_core()
    os.sync()  # or writing it back would take a processor during the timing
    players = target.actor("ballast")["size"] + sum(
        each["class"] == "media::Player" and each["live"]
        for each in {each["address"]: each for each in target.truth}.values())
    (histogram,) = gdb.json(target, "st_instances")
    assert players == next(row["count"] for row in histogram["classes"]
                           if row["class"] == "media::Player")

    heading(f"Objects: {populated_bytes(target.core) / 1e9:.2f} GB populated, "
            f"{players} objects", "read")
    commands = ["st_instances Server", "st_instances", "st_refs server",
                "st_memory"]
    times = [report(command, gdb, target, command,
                    lambda: read_time(target.core)) for command in commands]
    by_find = find_time(gdb, target)
    print(f"GDB's find, in the largest heap only: {by_find:.0f} ms, "
          f"{by_find / times[0]:.1f} times `{commands[0]}`")
    for command in commands:
        print(f"{command:28} adds {peak_growth(gdb, target, command):.0f} MB")
