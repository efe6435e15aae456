"""The `process` fixture, and the proof that it has come to no harm."""

import re
import signal
from pathlib import Path

import builds
from targets import wait_until
from workload import Workload

MASKS = re.compile(r"^(?:SigPnd|ShdPnd|SigBlk|SigIgn).*", re.M)
SYSTEM_CALLS = {"getsid": 124, "reboot": 169, "perf_event_open": 298,
                "process_vm_readv": 310, "memfd_create": 319, "unshare": 272}


def filtered(action, call):
    """A launcher with a seccomp filter that will "kill" or "refuse" CALL."""
    return (builds.program("fragile"), f"{action}:{SYSTEM_CALLS[call]}")


class Fragile(Workload):
    def __init__(self, directory, scene, *arguments, build="fragile",
                 **options):
        super().__init__(directory, scene, *arguments, build=build, **options)
        self.spins = True
        self.pid = self.program_pid()
        self.proc = Path(f"/proc/{self.pid}")
        self.threads = [task.name for task in (self.proc / "task").iterdir()]
        wait_until(self.has_settled, "its threads to start")
        self.masks = self.read_masks()
        self.descriptors = self.footprint()["descriptors"]

    def status(self, thread):
        return (self.proc / "task" / thread / "status").read_text()

    def read_masks(self):
        return [MASKS.findall(self.status(each)) for each in self.threads]

    def program_pid(self):
        return self.pid

    def has_settled(self):
        """A thread that has not yet run has every signal blocked, as a helper
        always has. The one in sigwait has SIGCONT blocked, and not SIGHUP."""
        blocked = [int(re.search(r"SigBlk:(.*)", status)[1], 16)
                   for status in map(self.status, self.threads)
                   if not status.startswith("Name:\tstplugin")]
        return (not any(mask >> (signal.SIGHUP - 1) & 1 for mask in blocked)
                and any(mask >> (signal.SIGCONT - 1) & 1 for mask in blocked))

    def is_job_stopped(self):
        return all("State:\tT" in self.status(each) for each in self.threads)

    def loader_is_intact(self):
        """Its code, in which GDB has a breakpoint, against its file."""
        maps = (self.proc / "maps").read_text()
        start, end, offset, path = re.search(
            r"^(\w+)-(\w+) r-xp (\w+) .* (/\S*/ld-\S*)$", maps, re.M).groups()
        size = int(end, 16) - int(start, 16)
        path = f"{self.proc}/root{path}"
        with open(self.proc / "mem", "rb") as memory, open(path, "rb") as file:
            memory.seek(int(start, 16))
            file.seek(int(offset, 16))
            code = file.read(size).rstrip(b"\0")
            return memory.read(len(code)) == code

    def assert_unharmed(self):
        assert self.child.poll() is None
        assert self.loader_is_intact()
        self.assert_healthy()
        assert self.do("on") == [1, 0], "a dlopen, and no strange signal"
        wait_until(lambda: self.read_masks() == self.masks,
                   "its signal masks and pending signals to be as they were")
        wait_until(lambda: self.footprint()["descriptors"] == self.descriptors,
                   "its descriptors to be as they were")
