"""Debian's AArch64 packages, and this checkout built against them."""

import fcntl
import hashlib
import os
import shutil
import subprocess

from conda import cached
from paths import BUILD, SOURCE

TRIPLET = "aarch64-linux-gnu"
CROSS_BUILD = BUILD / "guest"

PACKAGES = (
    "busybox-static", "gdb", "gdbserver", "python3", "linux-perf", "util-linux",
    "libc6-dev", "libdw-dev", "libelf-dev", "libiberty-dev", "libjansson-dev",
    "libpfm4-dev", "libtraceevent-dev", "libzstd-dev", "liblz4-dev",
    "liblzma-dev", "zlib1g-dev")

# The release of Debian, and its package.
KERNELS = {
    "5.10": ("bullseye", "linux-image-arm64"),
    "6.1": ("bookworm", "linux-image-arm64"),
    "6.12-16k": ("trixie", "linux-image-arm64-16k"),  # with pages of 16 KiB
}


def mirror():
    """The Debian mirror that this system uses."""
    return subprocess.check_output(
        ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian",
         "Component: main"], text=True).split()[0]


def keep_links_inside(directory):
    """Otherwise the linker would follow them to this system's libraries."""
    for link in list(directory.rglob("*")):
        if link.is_symlink() and (target := os.readlink(link)).startswith("/"):
            link.unlink()
            link.symlink_to(
                os.path.relpath(f"{directory}{target}", link.parent))


def extracted(release, *packages, arch="arm64"):
    """A directory with the files of PACKAGES and of all that they need."""
    digest = hashlib.sha256(" ".join(packages).encode()).hexdigest()
    with cached(f"{release}-{arch}-{digest[:8]}") as (directory, is_new):
        if is_new:
            subprocess.run(
                ["mmdebstrap", "--quiet", "--variant=extract",
                 "--mode=chrootless", f"--architectures={arch}",
                 f"--include={','.join(packages)}", release, directory,
                 f"deb {mirror()} {release} main"], check=True)
            keep_links_inside(directory)
    return directory


def root():
    """The guest's files, which are also the sysroot of the build."""
    return extracted("bookworm", *PACKAGES)


def kernel(name):
    return extracted(*KERNELS[name])


def configure():
    sysroot = root()
    libraries = f"{sysroot}/usr/lib/{TRIPLET}"
    subprocess.run(
        [SOURCE / "configure", "--quiet", f"--host={TRIPLET}",
         "--without-guile", "--without-libipt",
         f"CC={TRIPLET}-gcc --sysroot={sysroot}", "PKG_CONFIG=pkg-config",
         "CFLAGS=-O1 -w", f"LDFLAGS=-L{libraries} -L{sysroot}/lib/{TRIPLET}",
         f"PKG_CONFIG_LIBDIR={libraries}/pkgconfig"],
        cwd=CROSS_BUILD, env={**os.environ, "PKG_CONFIG_SYSROOT_DIR": sysroot},
        check=True)


def build():
    """Bring the tool, the plugin and the agent in CROSS_BUILD up to date."""
    CROSS_BUILD.mkdir(parents=True, exist_ok=True)
    with open(CROSS_BUILD / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (CROSS_BUILD / "Makefile").exists():
            configure()
        subprocess.run(
            ["make", "-s", "V=0", f"-j{os.cpu_count()}"], cwd=CROSS_BUILD,
            env={**os.environ, "PKG_CONFIG_SYSROOT_DIR": root()},
            stdout=subprocess.DEVNULL, check=True)
        shutil.copy(BUILD / "commands.txt", CROSS_BUILD)
