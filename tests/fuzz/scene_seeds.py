"""Inputs for the targets that scene.c serves."""

X86_64, I386, AARCH64, BIG_ENDIAN_MIPS = 0, 1, 2, 5 | 8
NO_LIST, STRIPPED, NO_DWARF, NO_RTTI, SANITIZED = 2, 4, 8, 16, 32
OVERFLOWED = 64
REMOTE, TWO_THREADS, CRASHED = 2, 4, 11 << 3

SCENES = [
    (X86_64, 0, 0),
    (X86_64, SANITIZED | OVERFLOWED, CRASHED),
    (I386, NO_LIST | NO_RTTI, TWO_THREADS),
    (AARCH64, NO_LIST | STRIPPED, 0),
    (BIG_ENDIAN_MIPS, NO_DWARF, REMOTE),
]


def seeds_of(lines):
    """Each scene under each of the first LINES commands, with a few edits."""
    for line in range(lines):
        for number, scene in enumerate(SCENES):
            yield bytes([*scene, line]) + b"".join(
                bytes([edit, 37 * line + edit, number % 2, 0, 99, 0, 0, 0])
                for edit in range(line))
