"""The `survivor` fixture, and the proof that it has come to no harm."""

import re
from pathlib import Path

import builds
from loads import Load
from subjects import wait_until

MASKS = re.compile(r"^(?:SigPnd|ShdPnd|SigBlk|SigIgn).*", re.M)
SYSTEM_CALLS = {"getsid": 124, "reboot": 169, "perf_event_open": 298,
                "process_vm_readv": 310, "memfd_create": 319}


def filtered(action, call):
    """A launcher with a seccomp filter that will "kill" or "refuse" CALL."""
    return (builds.program("survivor"), f"{action}:{SYSTEM_CALLS[call]}")


class Survivor(Load):
    def __init__(self, directory, scene, *arguments, build="survivor",
                 **options):
        super().__init__(directory, scene, *arguments, build=build, **options)
        self.spins = True
        self.watch(self.pid)

    def watch(self, pid):
        self.pid = pid
        self.proc = Path(f"/proc/{self.pid}")
        self.threads = [task.name for task in (self.proc / "task").iterdir()]
        self.masks = self.read_masks()
        self.descriptors = self.footprint()["descriptors"]

    def status(self, thread):
        return (self.proc / "task" / thread / "status").read_text()

    def read_masks(self):
        return [MASKS.findall(self.status(each)) for each in self.threads]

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
