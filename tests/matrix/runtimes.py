"""The `objects` fixture, on other versions of glibc and AddressSanitizer."""

import dataclasses
import functools
import os
import shutil
import subprocess
from pathlib import Path

import builds
import conda
import debs
from old_glibc import sysroot
from paths import FIXTURES, WORK
from st_patches import portable

X86_64, AARCH64 = "x86_64-linux-gnu", "aarch64-linux-gnu"
DEBIAN_CPUS = {X86_64: "amd64", AARCH64: "arm64"}
LOADERS = {X86_64: "ld-linux-x86-64.so.2", AARCH64: "ld-linux-aarch64.so.1"}


def find(directory, pattern):
    return next(directory.glob(f"**/{pattern}"))


def libc_directory(source, cpu=X86_64):
    """SOURCE is a version at conda-forge, or a release of Debian."""
    if source[0].isdigit():
        return sysroot(source) / "lib64"
    files = debs.unpacked(source, DEBIAN_CPUS[cpu], "libc6")
    return find(files, "libc.so.6").parent


def old_cxx_library():
    """A directory with a libstdc++ that runs on every glibc."""
    return conda.environment("libsanitizer=13") / "lib"


def gcc_sanitizer(version):
    package = "libgcc-ng" if version < 8 else "libsanitizer"
    prefix = conda.environment(f"{package}={version}")
    return find(prefix / "lib", "libasan.so.?")


def debian_sanitizer(release, cpu, package):
    files = debs.unpacked(release, DEBIAN_CPUS[cpu], package)
    return find(files, "libasan.so.?" if "asan" in package else
                f"libclang_rt.asan-{cpu.partition('-')[0]}.so")


@functools.cache
def compiled(cpu, sanitized):
    """A directory with fixture.o and libplugin.so, for any of the libraries."""
    flags = f"{builds.PLAIN} {builds.ASAN if sanitized else '-DMALLOC_STACK'}"
    edits = (portable,)
    if cpu == X86_64:
        edits = ()
        flags += f" --sysroot={sysroot('2.17')}"
    name = f"objects-{cpu}-{'asan' if sanitized else 'plain'}"
    builds.BUILDS[name] = dataclasses.replace(
        builds.objects(flags), edits=edits, cc=f"{cpu}-gcc", link="-r",
        afterwards=f"mv fixture fixture.o && {cpu}-g++ {flags} -fPIC -c "
                   f"{FIXTURES}/heap/objects_plugin.cc && {cpu}-g++ -shared "
                   "-nostdlib objects_plugin.o -o libplugin.so")
    return builds.program(name).parent


def link(name, libc=None, sanitizer=None, cpu=X86_64, options=()):
    """LIBC is a directory. The SANITIZER is copied, and stripped."""
    parts = compiled(cpu, bool(sanitizer))
    worker = os.environ.get("PYTEST_XDIST_WORKER", "")
    directory = WORK / "runtimes" / worker / name
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True)
    shutil.copy(parts / "libplugin.so", directory)
    libraries = ["-lstdc++"]
    if cpu == X86_64:
        root, cxx = sysroot("2.17"), old_cxx_library()
        libraries = [f"--sysroot={root}", f"-B{root}/usr/lib64",
                     f"-L{root}/usr/lib64", cxx / "libstdc++.so.6",
                     "-Wl,--no-as-needed", "-ldl", "-lm", "-lrt"]
        for library in ("libstdc++.so.6", "libgcc_s.so.1"):
            (directory / library).symlink_to(cxx / library)
    if sanitizer:
        libraries.insert(0, directory / sanitizer.name)
        subprocess.run([f"{cpu}-strip", sanitizer, "-o", libraries[0]],
                       check=True)
    if libc:
        if cpu == AARCH64:  # the guest sees only the build directory
            libc = shutil.copytree(libc, directory / "libc",
                                   ignore=shutil.ignore_patterns("gconv"))
        options = (*options, f"-Wl,-rpath,{libc}",
                   f"-Wl,--dynamic-linker={Path(libc, LOADERS[cpu])}")
    subprocess.run(
        [f"{cpu}-gcc", parts / "fixture.o", *libraries, *options, "-pthread",
         "-Wl,-rpath,$ORIGIN,--disable-new-dtags,--allow-shlib-undefined",
         "-o", directory / "fixture"], check=True)
    return directory / "fixture"
