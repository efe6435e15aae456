"""Small cores of a stripped program, with an idle and a parked coroutine."""

import struct

RUNS = 600
MAX_LEN = 4096

DATA, CODE, VDSO = 0x10000, 0x400000, 0x500000
PT_LOAD, PT_NOTE = 1, 4
X86_64 = 62, 8, "<", 19, 16, 6
BIG_ENDIAN_ARM = 40, 4, ">", 13, 15, 8


class Core:
    """SP and PC are slots of NT_PRSTATUS; SAVED_SP is one of a context."""

    def __init__(self, machine, size, order, sp, pc, saved_sp):
        self.machine, self.size, self.order = machine, size, order
        self.sp, self.pc, self.saved_sp = sp, pc, saved_sp
        self.memory = bytearray(0x700)

    def pack(self, shape, *values):
        word = "Q" if self.size == 8 else "I"
        return struct.pack(self.order + shape.replace("w", word), *values)

    def put(self, address, shape, *values):
        packed = self.pack(shape, *values)
        self.memory[address - DATA:address - DATA + len(packed)] = packed

    def coroutine(self, address, record, state, flags):
        """As State Threads has it without -DDEBUG."""
        word = self.size
        run_queue = DATA + 16
        private_at = 16 + 11 * word
        end = address + private_at + 24 * word + (4 if word == 4 else 0)
        base = address - 128
        self.put(address, "IIwwwwww", state, flags, CODE, 0, 0, record,
                 run_queue, run_queue)
        self.put(address + private_at, "w", end)
        self.put(address + private_at + (2 + self.saved_sp) * word, "ww",
                 base, CODE + 4)
        self.put(record + 2 * word, "wIIwww", base - 64, 0, 0, base - 64,
                 end + 16, base)

    def note(self, kind, body, owner=b"CORE\0"):
        return (self.pack("III", len(owner), len(body), kind)
                + owner + bytes(-len(owner) % 4) + body + bytes(-len(body) % 4))

    def notes(self):
        registers = [0] * 45
        registers[self.sp], registers[self.pc] = DATA + 0x160, CODE + 8
        return b"".join([
            self.note(1, self.pack("12xH2x2w4I8w45w", 11, 0, 0, 7, *[0] * 11,
                                   *registers)),
            self.note(3, bytes(24) + self.pack("I108x", 7)),
            self.note(0x53494749, self.pack("4Iw", 11, 0, 1, 0, 8).ljust(128)),
            self.note(6, self.pack("6w", 3, CODE + 64, 9, CODE, 33, VDSO)),
            self.note(0x46494c45, self.pack(
                "8w", 2, 4096, CODE, CODE + 4096, 0, CODE + 4096, CODE + 8192,
                1) + b"/bin/a\0/bin/a\0"),
            self.note(2, bytes(8)),
            self.note(0x401, bytes(8), b"LINUX\0")])

    def segment(self, kind, flags, offset, address, size):
        if self.size == 8:
            return self.pack("II6w", kind, flags, offset, address, 0, size,
                             size, 1)
        return self.pack("8w", kind, offset, address, 0, size, size, flags, 1)

    def assemble(self, command):
        self.put(DATA, "w", DATA + 0x200)
        for queue in range(DATA + 16, DATA + 16 + 6 * self.size, 2 * self.size):
            self.put(queue, "ww", queue, queue)
        self.coroutine(DATA + 0x200, DATA + 0x80, 0, 2)
        self.coroutine(DATA + 0x500, DATA + 0xc0, 7, 0)

        parts = [(PT_NOTE, 0, 0, self.notes()), (PT_LOAD, 6, DATA, self.memory),
                 (PT_LOAD, 5, CODE, b"\x7fELF")]
        sizes = (64, 56) if self.size == 8 else (52, 32)
        front = (b"\x7fELF" + bytes([self.size // 4, 1 + (self.order == ">"),
                                     1, 0, 0, command]) + bytes(6)
                 + self.pack("HHIwwwI6H", 4, self.machine, 1, 0, sizes[0], 0, 0,
                             *sizes, len(parts), 0, 0, 0))
        offset = len(front) + len(parts) * sizes[1]
        for kind, flags, address, body in parts:
            front += self.segment(kind, flags, offset, address, len(body))
            offset += len(body)
        return front + b"".join(body for *_, body in parts)


def seeds():
    for command in range(4):
        for abi in X86_64, BIG_ENDIAN_ARM:
            yield Core(*abi).assemble(command)
