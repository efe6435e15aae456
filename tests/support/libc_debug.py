"""The C library's debug information, unpacked and indexed.

GDB otherwise spends most of each test on reading it.
"""

import fcntl
import functools
import re
import subprocess
from pathlib import Path

from paths import WORK

SYSTEM = Path("/usr/lib/debug")
LIBRARIES = ["libc.so.6", "libm.so.6", "ld-linux-x86-64.so.2"]


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout


def copy(library, directory):
    path = output_of("gcc", f"-print-file-name={library}").strip()
    found = re.search(r"Build ID: (..)(\w+)", output_of("readelf", "-n", path))
    name = found and f".build-id/{found[1]}/{found[2]}.debug"
    if not name or not (SYSTEM / name).exists() or (directory / name).exists():
        return
    draft = directory / "draft"
    output_of("objcopy", "--decompress-debug-sections", SYSTEM / name, draft)
    output_of("env", "GDB=gdb", "gdb-add-index", draft)
    (directory / name).parent.mkdir(parents=True, exist_ok=True)
    draft.rename(directory / name)


@functools.cache
def setting():
    """The GDB command that prefers those copies."""
    directory = WORK / "libc-debug"
    directory.mkdir(parents=True, exist_ok=True)
    with open(directory / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for library in LIBRARIES:
            copy(library, directory)
    return f"set debug-file-directory {directory}:{SYSTEM}"
