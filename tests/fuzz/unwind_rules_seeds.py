"""Call frame information, ARM's tables and bare code."""

import struct

RUNS = 700
MAX_LEN = 512

CODE = 0x400000
X86_64, I386, AARCH64, ARM, RISCV64, MIPS, MIPS64, LOONGARCH64 = range(8)
EH_FRAME, DEBUG_FRAME, EXIDX, NO_RULES = range(4)
NAMED, EXACT, UNBOUNDED = 4, 8, 16

# The CFA is 16 above rsp, and the return address is under it.
USUAL = bytes.fromhex("0c0710 9001")
INSTRUCTIONS = [bytes.fromhex(text) for text in (
    "41 0e20 8602 0a 42 0d06 0b c6 0201 1303 090c03 070d 080e 2e08",
    # A PLT's expression for the CFA, and a signal frame's for a register.
    "0f0b 7708 8000 3f1a 3b2a 3324 22 10 03 03 770006",
    "16 06 10 31 12 16 14 1c 280100 96 0a3412 13 9401 20",
)]


def entry(body):
    body += bytes(-len(body) % 4 + 16)
    return struct.pack("<I", len(body)) + body


def eh_frame(augmentation, data, instructions):
    common = entry(b"\0\0\0\0\1" + augmentation + b"\0\1\x78\x10"
                   + bytes([len(data)]) + data + USUAL)
    return common + entry(
        struct.pack("<IiIB", len(common) + 4, -len(common) - 8, 256, 0)
        + instructions)


def debug_frame(instructions):
    return (entry(b"\xff\xff\xff\xff\1\0\1\x78\x10" + USUAL)
            + entry(struct.pack("<IQQ", 0, CODE, 256) + instructions))


def seeds():
    for instructions in INSTRUCTIONS:
        yield bytes([X86_64, DEBUG_FRAME, 9]) + debug_frame(instructions)
        yield bytes([X86_64, EH_FRAME | EXACT, 9]) + eh_frame(
            b"zR", b"\x1b", instructions)
    yield bytes([X86_64, EH_FRAME | UNBOUNDED, 9]) + eh_frame(
        b"zPLRS", b"\x03\0\0\0\0\x1b\x1b", b"")

    # In place, and in a second table, with and without a personality routine.
    for words in ([0x80a8b0b0], [12, 0x7000, 1, 0x8101b108, 0x8400c901],
                  [12, 0x7000, 1, 0, 0x0197b201, 0xd0418408]):
        yield bytes([ARM, EXIDX, 4]) + struct.pack(
            f"<I{len(words)}I", 0, *words)

    for abi, code in (
            (X86_64, "48c7c00f0000000f05 ff1500000000 e8f0ffffff"),
            (I386, "e800000000"), (AARCH64, "681180d2 010000d4"),
            (ARM, "10b5 82b0 2de9f041"), (RISCV64, "4111 06e4 130101fe"),
            (MIPS, "e0ffbd27 1c00bfaf"), (MIPS64, "e0ffbd67 1800bfff"),
            (LOONGARCH64, "63c0ff02 6120c029")):
        for pc in 0, 8:
            yield (bytes([abi, NO_RULES | NAMED | EXACT, pc])
                   + bytes.fromhex(code) + bytes(16))
