"""Copies of x86-64 cores, to be damaged."""

import collections
import dataclasses
import struct

PT_LOAD, PT_NOTE = 1, 4
NT_PRSTATUS = 1
JUNK = 0x4141414141414140
PN_XNUM = 0xffff
SEGMENT = struct.Struct("<IIQQQQQQ")
Segment = collections.namedtuple(
    "Segment", "type flags offset address physical size memory_size align")


class Core:
    def __init__(self, target):
        self.target = target
        self.bytes = bytearray(target.core.read_bytes())
        (at,) = struct.unpack_from("<Q", self.bytes, 32)
        (count,) = struct.unpack_from("<H", self.bytes, 56)
        self.segments = [
            Segment(*SEGMENT.unpack_from(self.bytes, at + i * SEGMENT.size))
            for i in range(count)]

    def offset(self, address):
        return next(each.offset + address - each.address
                    for each in self.segments if each.type == PT_LOAD
                    and 0 <= address - each.address < each.size)

    def get(self, address):
        return struct.unpack_from("<Q", self.bytes, self.offset(address))[0]

    def put(self, address, word):
        struct.pack_into("<Q", self.bytes, self.offset(address), word)

    def notes(self):
        """The (type, offset of the body) of each."""
        (segment,) = [each for each in self.segments if each.type == PT_NOTE]
        at = segment.offset
        while at < segment.offset + segment.size:
            name, size, kind = struct.unpack_from("<III", self.bytes, at)
            at += 12 + (name + 3) // 4 * 4
            yield kind, at
            at += (size + 3) // 4 * 4

    def forget_thread_pointers(self):
        for kind, body in self.notes():
            if kind == NT_PRSTATUS:
                struct.pack_into("<Q", self.bytes, body + 112 + 21 * 8, 0)

    def add_segments(self, count):
        """Lay the file out as the kernel does with that many more."""
        total = len(self.segments) + count
        old_end = 64 + len(self.segments) * SEGMENT.size
        shift = count * SEGMENT.size
        table = [each._replace(offset=each.offset + shift)
                 for each in self.segments]
        table[1:1] = [Segment(PT_LOAD, 0, table[0].offset, 0x10000 + i * 4096,
                              0, 0, 4096, 1) for i in range(count)]
        self.bytes[64:old_end] = b"".join(SEGMENT.pack(*each) for each in table)
        struct.pack_into("<Q", self.bytes, 40, len(self.bytes))
        struct.pack_into("<4H", self.bytes, 56, PN_XNUM, 64, 1, 0)
        self.bytes += struct.pack("<32xQII16x", 1, 0, total)
        self.segments = table

    def save(self, directory):
        path = directory / "damaged"
        path.write_bytes(self.bytes)
        return dataclasses.replace(
            self.target, arguments=[str(self.target.program), str(path)],
            core=path)
