"""GDBs from conda-forge, and fixtures that even the oldest of them can read."""

import builds
import conda
from debugger import Gdb

# conda-forge has no GDB 13, which is Debian 12's own.
SUPPORTED = ["9.2", "10.2 python=3.6", "11.2", "12.1", "14.2", "15.1", "16.3",
             "17.2", "18.1"]

# As on CentOS 7, whose 7.6 conda-forge lacks, and on RHEL 8.
OLD = ["8.3.1 python=2.7", "8.2"]


def from_conda(version):
    prefix = conda.environment(*f"gdb={version}".split())
    gdb = Gdb("python", prefix / "bin/gdb")
    gdb.quick = False  # The fixtures do not use Debian's C library.
    return gdb


builds.BUILDS["objects-dwarf-4"] = builds.objects(f"{builds.PLAIN} -gdwarf-4")
