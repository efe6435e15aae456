"""A stand-in for the kernel's side of Intel PT and Arm SPE."""

import mmap
import struct

from builds import preloadable
from targets import wait_until

FORMATS = {
    "intel_pt": {
        "pt": "config:0", "cyc": "config:1", "mtc": "config:9",
        "tsc": "config:10", "noretcomp": "config:11", "branch": "config:13",
        "mtc_period": "config:14-17", "psb_period": "config:24-27"},
    "arm_spe_0": {
        "ts_enable": "config:0", "pa_enable": "config:1",
        "pct_enable": "config:2", "jitter": "config:16",
        "branch_filter": "config:32", "load_filter": "config:33",
        "store_filter": "config:34", "event_filter": "config1:0-63",
        "min_latency": "config2:0-11", "inv_event_filter": "config3:0-63"},
}

FILES = {
    "intel_pt": {"caps/mtc": "1", "caps/mtc_periods": "249",
                 "caps/psb_cyc": "1", "caps/psb_periods": "3f"},
    "arm_spe_0": {"caps/min_interval": "1024", "cpumask": "0-1"},
}


class Device:
    """Ring buffers in a file, and a sysfs to match: see fake_aux_device.c."""

    HEAD, AUX_TAIL = 1024, 1064
    NOTICES, RING = mmap.PAGESIZE, mmap.PAGESIZE + (1 << 16)
    RING_SIZE = 1 << 22
    TRUNCATED, COLLISION = 1, 8

    def __init__(self, directory, name):
        self.path = directory / "device"
        self.head = self.written = 0
        root = directory / "sys"
        files = {"type": "77", **FILES[name], **{
            f"format/{key}": bits for key, bits in FORMATS[name].items()}}
        for path, text in files.items():
            path = root / "bus/event_source/devices" / name / path
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text + "\n")
        (root / "devices").symlink_to("/sys/devices")
        with open(self.path, "w+b") as file:
            file.truncate(self.RING + self.RING_SIZE)
            self.memory = mmap.mmap(file.fileno(), 0)
        self.env = {"LD_PRELOAD": preloadable("fake_aux_device", directory),
                    "AUX_DEVICE": str(self.path), "STPLUGIN_SYSFS": str(root)}

    def write(self, data, flags=0):
        at = self.written % self.RING_SIZE
        self.put(self.RING + at, data[:self.RING_SIZE - at])
        self.put(self.RING, data[self.RING_SIZE - at:])
        self.put(self.NOTICES + self.head, struct.pack(
            "IHHQQQ", 11, 0, 32, self.written, len(data), flags))
        self.head += 32
        self.written += len(data)
        self.put(self.HEAD, struct.pack("Q", self.head))

    def put(self, at, data):
        self.memory[at:at + len(data)] = data

    def wait_until_read(self):
        wait_until(lambda: struct.unpack_from("Q", self.memory, self.AUX_TAIL)
                   == (self.written,), "the collector to read the ring")

    def attributes(self):
        data = self.path.with_suffix(".attr").read_bytes()
        kind, _, config, period, _, _, flags, _, _, config1, config2 = (
            struct.unpack_from("IIQQQQQIIQQ", data))
        config3, = struct.unpack_from("Q", data, 128)
        return {"type": kind, "configs": [config, config1, config2, config3],
                "period": period, "freq": bool(flags >> 10 & 1),
                "kernel": not flags >> 5 & 1}
