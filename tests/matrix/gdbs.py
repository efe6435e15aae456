"""GDBs from conda-forge, and fixtures that even the oldest of them can read."""

import dataclasses

import builds
import conda
from debugger import Gdb
from st_patches import thread_local
from test_helper_thread import under_glibc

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


def as_on_centos_7(sources):
    """The name of a build with glibc 2.17, DWARF 4, and a scheduler in TLS."""
    base = under_glibc("2.17", sources, "-pthread -lrt")
    builds.BUILDS[f"{base}-tls"] = dataclasses.replace(
        builds.BUILDS[base], flags=f"{builds.PLAIN} -gdwarf-4",
        edits=(thread_local,))
    return f"{base}-tls"


builds.BUILDS["objects-dwarf-4"] = builds.objects(f"{builds.PLAIN} -gdwarf-4")
