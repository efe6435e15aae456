"""The model fixture under stepper.c, and its truth at any moment."""

import contextlib
import os
import struct
import subprocess

from debugger import parse
from paths import BUILD
from targets import Process

ABSENT, COMING, PRESENT, GOING = range(4)


class Stepper:
    def __init__(self, process, child, memory):
        self.process, self.child, self.memory = process, child, memory
        assert child.stdout.readline() == "attached\n"

        # A step takes several times as long between two CPUs.
        for pid in (process.pid, child.pid):
            os.sched_setaffinity(pid, {max(os.sched_getaffinity(0))})
        process.write("!")

    def ask(self, line):
        print(line, file=self.child.stdin, flush=True)
        return self.child.stdout.readline()

    def step(self, visits, gap):
        """Go to the next moment, as stepper.c describes, and give its pc."""
        return int(self.ask(f"next {visits} {gap}"))

    def json(self, command):
        lines = [self.ask(f"{command} --json")]
        while lines[-1] != ".\n":
            assert lines[-1], "the stepper has ended"
            lines.append(self.child.stdout.readline())
        return parse("".join(lines[:-1]))

    def read(self, address, size):
        return os.pread(self.memory.fileno(), size, address)

    def write(self, address, content):
        os.pwrite(self.memory.fileno(), content, address)

    def members(self, *phases):
        """The addresses of the coroutines that are in one of PHASES."""
        table = self.process.live().actor("members")
        content = self.read(table["address"], table["count"] * table["size"])
        return [address for phase, address in (
            struct.unpack_from("lP", content, at)
            for at in range(0, len(content), table["size"])) if phase in phases]


@contextlib.contextmanager
def stepped(build, directory, *arguments):
    with Process(build, directory, *arguments) as process, subprocess.Popen(
            [BUILD / "tests/support/stepper", str(process.pid)], text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child, open(
            f"/proc/{process.pid}/mem", "r+b", buffering=0) as memory:
        yield Stepper(process, child, memory)
