"""The `load` fixture: what its jobs do, and how to see what is left in it."""

import os
import re
import select
import signal
import threading
import time
from pathlib import Path

from privileges import need_perf
from targets import TIMEOUT, Process

# From workload.c.
FAULTS = [100, 200, 400]
SWITCHES = [11, 21, 41]
SHORT_LIVED_FAULTS = [30, 60, 90, 120]
THREAD_FAULTS = 500
RECURSION = 50


class Workload(Process):
    def __init__(self, directory, scene="idle", *arguments, build="workload",
                 **options):
        need_perf()
        super().__init__(build, directory, scene, *arguments,
                         spins=scene != "idle", **options)
        os.fchmod(self.child.stdin.fileno(), 0o666)  # for an ordinary user

    def send(self, letters):
        """A GDB command that asks for jobs, to be done once it runs."""
        return f"shell printf {letters} > /proc/{self.pid}/fd/0"

    def lean(self, *setup):
        """Live, without libc's debug information: half of GDB's start."""
        return self.live().after("set debug-file-directory /none", *setup)

    def windows(self, gdb, jobs, *commands):
        """The answer of each, from a window that ends when JOBS are done."""
        paths = [self.directory / f"answer-{number}"
                 for number in range(len(commands))]
        script = ["break landmark"]
        for command, path in zip(commands, paths):
            name, _, options = command.partition(" ")
            path.unlink(missing_ok=True)
            script += [self.send(jobs + "l"),
                       f"{name} --duration 50s --output {path} {options}"]
        outputs = gdb.run(self.lean(), *script)[2::2]
        return [path.read_text() if path.exists() else output
                for path, output in zip(paths, outputs)]

    def answers(self, count):
        lines = b""
        while lines.count(b"\n") < count:
            assert select.select([self.child.stdout], [], [], TIMEOUT)[0]
            lines += os.read(self.child.stdout.fileno(), 1) or b"ended\n"
        return [int(line) for line in lines.split()]

    def do(self, letters):
        self.write(letters)
        return self.answers(len(letters))

    def addresses(self, role):
        return [hex(actor["address"]) for actor in self.truth
                if actor["role"] == role]

    def footprint(self):
        """All of the process that a collector must leave as it was."""
        proc = Path(f"/proc/{self.pid}")
        status = (proc / "status").read_text()
        return {
            "threads": os.listdir(proc / "task"),
            "descriptors": sorted(os.listdir(proc / "fd")),
            "mappings": [line for line in
                         (proc / "maps").read_text().splitlines()
                         if not line.endswith(("[heap]", "[stack]"))],
            "signals": re.findall(r"^(?:SigPnd|ShdPnd|SigBlk|SigIgn).*", status,
                                  re.M),
            "stopped": bool(re.search(r"^State:\s+[Tt]", status, re.M)),
        }


class Traffic(threading.Thread):
    """Signals that queue, so that each must be counted, and requests."""

    def __init__(self, load):
        super().__init__()
        self.load, self.sent, self.answered, self.goes_on = load, 0, 0, True

    def run(self):
        while self.goes_on:
            for _ in range(20):
                os.kill(self.load.pid, signal.SIGRTMIN)
                self.sent += 1
            self.answered += len(self.load.do("?"))
            time.sleep(0.0005)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, failed, *_):
        self.goes_on = False
        self.join()
        if not failed:
            assert self.load.do("wn")[1] == self.sent
            assert self.answered * 20 == self.sent > 0
