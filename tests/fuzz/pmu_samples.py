"""The stored samples, and packets to go with their program."""

import struct

from paths import SOURCE
from trace_packets import PSB

GAP = b"stplugin:lost\x7f\x7f\x7f"


def stored(name):
    data = b""
    for line in (SOURCE / "tests/samples" / name).read_text().splitlines():
        if not line.startswith("#"):
            offset, digits = line.split(":")
            data = data.ljust(int(offset, 16), b"\0") + bytes.fromhex(digits)
    return data


def words(*values, order="<"):
    return struct.pack(f"{order}{len(values)}Q", *values)


def streams():
    """The stored trace's packets: as they are, and with each kind of gap."""
    trace = stored("trace-1.hex")
    packets = trace[trace.index(PSB):]
    overflow, nonsense = b"\x02\xf3", b"\x02\xff"
    return [packets, packets[:-4] + overflow + packets + GAP + packets,
            packets[9:] + packets[:-6] + nonsense + packets]
