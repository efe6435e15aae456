"""The source builds without warnings on other systems, and passes its unit
tests there. Each build is kept in the cache, and brought up to date."""

import os
import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest

import conda
from arm64 import extracted
from paths import BUILD, SOURCE

DEBIAN_PACKAGES = (
    "base-files", "bash", "dash", "coreutils", "diffutils", "findutils", "grep",
    "sed", "mawk", "make", "gcc", "libc6-dev", "pkg-config", "libdw-dev",
    "libiberty-dev", "guile-3.0-dev", "libcunit1-dev", "libjansson-dev",
    "libncurses-dev",
    "libpfm4-dev", "libipt-dev", "libtraceevent-dev", "libzstd-dev",
    "liblz4-dev", "liblzma-dev", "zlib1g-dev")

# The unit tests are linked with the optimized core, which saves building it
# a second time.
SCRIPT = """
set -e
[ "$(cat options 2>/dev/null)" = "$*" ] || rm -rf build
echo "$*" >options
mkdir -p build && cd build
[ -f Makefile ] || ../source/configure --quiet --enable-werror CFLAGS=-O2 \\
    "CPPFLAGS=-isystem $PWD/../include" "$@"
make="make -sk -j$(nproc) V=0 ACLOCAL=: AUTOCONF=: AUTOHEADER=: AUTOMAKE=:"
$make >/dev/null
$make SANITIZE= test_libraries=libcore.la \\
    tests_unit_unit_DEPENDENCIES=libcore.la tests/unit/unit >/dev/null
tests/unit/unit
"""

ENTER = """
set -e
for name in dev proc sys; do mount --rbind /$name "$0/$name"; done
exec /usr/sbin/chroot "$0" /bin/sh -c 'cd /work && exec "$@"' sh "$@"
"""


@contextmanager
def workplace(directory):
    """Put the source in DIRECTORY, and keep other checkouts out meanwhile."""
    with conda.cached(f"using-{directory.parent.name}"):
        (directory / "include/gdb").mkdir(parents=True, exist_ok=True)
        shutil.copy2("/usr/include/gdb/jit-reader.h", directory / "include/gdb")
        subprocess.run([SOURCE / "tests/tools/copy-source", BUILD,
                        directory / "source"], check=True)
        yield


def check_build(directory, options, launcher=(), path="/usr/bin:/bin"):
    with workplace(directory):
        done = subprocess.run(
            [*launcher, "sh", "-c", SCRIPT, "sh", *options], cwd=directory,
            env={"PATH": path}, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

    assert done.returncode == 0, done.stdout
    assert "warning:" not in done.stdout
    assert re.search(r"^unit: \d+ passed, 0 failed$", done.stdout, re.M)


@pytest.mark.parametrize("release, options", [
    ("bullseye", []), ("trixie", ["--with-libtraceevent"])],
    ids=["debian-11", "debian-13"])
def test_it_builds_on_other_releases_of_debian(release, options):
    unshare = ["unshare", "--mount"]
    if os.geteuid():
        unshare.append("--map-root-user")
    if subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("this user may not make a mount namespace")
    root = extracted(release, *DEBIAN_PACKAGES, arch="amd64")
    if not (root / "usr/bin/awk").exists():
        (root / "usr/bin/awk").symlink_to("mawk")

    check_build(
        root / "work",
        [*options, *(f"--with-{name}" for name in (
            "guile", "libiberty", "libpfm", "libipt", "zstd", "lz4", "lzma",
            "ncurses"))],
        launcher=[*unshare, "sh", "-c", ENTER, root])


def test_it_builds_with_the_oldest_gcc_and_elfutils():
    """Those of Ubuntu 20.04, with the C library and headers of RHEL 8."""
    prefix = conda.environment(
        "gcc_impl_linux-64=9.4", "sysroot_linux-64=2.28", "elfutils=0.176",
        "jansson", "cunit", "zlib")
    # conda-forge has no libiberty, and the unit tests need its demangler.
    for own, debians in {
            "include/libiberty": "/usr/include/libiberty",
            "lib/libiberty.a": "/usr/lib/x86_64-linux-gnu/libiberty.a"}.items():
        if not (prefix / own).exists():
            (prefix / own).symlink_to(debians)

    check_build(
        prefix / "work",
        [f"CC=x86_64-conda-linux-gnu-gcc -isystem {prefix}/include",
         f"LDFLAGS=-L{prefix}/lib -Wl,-rpath,{prefix}/lib "
         f"-Wl,-rpath-link,{prefix}/lib",
         f"PKG_CONFIG_LIBDIR={prefix}/lib/pkgconfig"],
        path=f"/usr/bin:/bin:{prefix}/bin")
