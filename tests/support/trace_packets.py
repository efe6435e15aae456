"""Packets of Intel PT and Arm SPE, and the parts of a saved trace."""

import struct

PSB = b"\x02\x82" * 8


def split_saved(data):
    """What precedes the packets of a one-thread file, and those packets."""
    start = data.index(PSB)
    assert struct.unpack_from("<Q", data, start - 8) == (len(data) - start,)
    return data[:start - 8], data[start:]


def join_saved(head, packets):
    return head + struct.pack("<Q", len(packets)) + packets


def spe_packet(header, value):
    return bytes([header]) + value.to_bytes(1 << (header >> 4 & 3), "little")
