"""Tables with every kind of row, and with an AUX history, for each command."""

import struct

from pmu_samples import streams, words

RUNS = 600
STATS, TRACES = range(5), range(5, 7)
BIG_ENDIAN = 0x80

# From fake_agent.h, fake_runtime.c and formats.md.
ROWS_AT = 0x10080000 + 18 * 8 + 32 * 192
STACK_TOPS = [0x10014000, 0x10018000, 0x1001c000]
CODE = 0x400000
EXACT_WITH_EXITS, SAMPLED, CLOCK = 0x5, 0x2, 0x8


def table(events, rows, order="<", history=b"", ring_size=0, state=1):
    rows = b"".join(words(*row, *[100] * len(events), order=order)
                    for row in rows)
    header = words(
        1, 0, 0, state, EXACT_WITH_EXITS, 5, 28, 4321, 10 ** 9, 10 ** 6, 9, 0,
        0, ROWS_AT + len(rows), bool(history), ring_size, len(events),
        len(rows) // (56 + 8 * len(events)), order=order)
    return header + b"".join(
        struct.pack(f"{order}120s16sd6Q", name, b"u", 0.5, 1, flags, 0, 700,
                    400, 300) for name, flags in events) + rows + history


def history(packets, size):
    marks = [words(number, 10 * number, top - 999, top - 256)
             for number, top in enumerate(STACK_TOPS, 1)]
    return (words(1, len(packets), len(packets), len(marks), len(marks), 1)
            + packets.ljust(size, b"\0") + b"".join(marks))


def seeds():
    events = [(b"cycles", SAMPLED), (b"instructions", CLOCK)]
    rows = [*((1, top - 4096, 1, 0, 0, 0, 3) for top in STACK_TOPS),
            (2, 0x5000, 1, CODE, 7, 1, 2), (3, CODE, 0, CODE, 0, 9, 2),
            *((kind, key, 0, 0, 0, 1, 0) for kind, key in
              ((4, 1), (5, 0), (6, 10 ** 8), (6, 10 ** 9)))]
    for choice in STATS:
        yield bytes([choice]) + table(events, rows)
    yield bytes([BIG_ENDIAN]) + table(events, rows, ">")
    yield bytes(1) + table([], [], state=4)
    for choice in TRACES:
        for packets in streams():
            yield bytes([choice]) + table(
                [], [], "<", history(packets, 256), 256)
