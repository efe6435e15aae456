"""Builds of the fixtures that run under an older glibc, from conda-forge."""

import dataclasses
from pathlib import Path

import builds
import conda
from st_patches import thread_local


def sysroot(version):
    prefix = conda.environment(f"sysroot_linux-64={version}")
    return prefix / "x86_64-conda-linux-gnu/sysroot"


def under_glibc(version, sources, libraries):
    """The name of a build that runs under that glibc, as RHEL has it."""
    root = sysroot(version)
    name = f"{Path(sources[0]).stem}-glibc-{version}"
    builds.BUILDS[name] = builds.Build(
        sources=sources, cc=f"gcc --sysroot={root} -B{root}/usr/lib64",
        link=f"-L{root}/usr/lib64 {libraries} -Wl,-rpath,{root}/lib64 "
             "-Wl,--disable-new-dtags "
             f"-Wl,--dynamic-linker={root}/lib64/ld-linux-x86-64.so.2")
    return name


def as_on_centos_7(sources):
    """The name of a build with glibc 2.17, DWARF 4, and a scheduler in TLS."""
    base = under_glibc("2.17", sources, "-pthread -lrt")
    builds.BUILDS[f"{base}-tls"] = dataclasses.replace(
        builds.BUILDS[base], flags=f"{builds.PLAIN} -gdwarf-4",
        edits=(thread_local,))
    return f"{base}-tls"
