"""Debian's AArch64 kernel in QEMU, with a PMU, GDB, perf and this checkout.

`python3 guest.py SCRIPT` runs a shell script there, and prints its output.
Build the checkout first.

A script runs as root under busybox's `sh -e`. Its directory is shared with the
host, and /tmp is faster. The checkout and the fixtures have the same paths as
on the host, but only for reading. `stplugin` is in PATH, and so are:

    stgdb ARGUMENTS            a batch GDB that has loaded the plugin
    start NAME PROGRAM ...     start a fixture and wait until it is ready. It
                               reads the FIFO /tmp/NAME.in, writes
                               /tmp/NAME.out, and its pid is printed

Each NAME.out is copied to the script's directory when the script ends. It is
not written there, since 9p may lose what is appended while others read.

Do not rebuild what a running machine has already used.
"""

import argparse
import dataclasses
import os
import select
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

if __name__ == "__main__":
    sys.path.append(str(Path(__file__).resolve().parents[1] / "support"))

import arm64  # noqa: E402
import builds  # noqa: E402
from paths import BUILD, SOURCE  # noqa: E402

TIMEOUT = 300
MODULES = ("fs/9p", "net/9p", "fs/netfs", "fs/fscache", "drivers/virtio")

PRELUDE = f"""
export PATH={arm64.CROSS_BUILD}:/usr/bin:/usr/sbin:/bin:/sbin HOME=/root
export PYTHONDONTWRITEBYTECODE=1 LC_ALL=C.UTF-8
ulimit -S -c 524288
stgdb() {{
    gdb -nx -q -batch -iex 'source {arm64.CROSS_BUILD}/stplugin.scm' "$@"
}}
start() {{
    local name=$1
    shift
    rm -f /tmp/$name.in
    mkfifo -m 666 /tmp/$name.in
    : >/tmp/$name.out
    # A fixture ends with its parent, and a background job ignores SIGQUIT.
    ("$@" <>/tmp/$name.in >>/tmp/$name.out & echo $! >/tmp/$name.pid
     wait) >/dev/null 2>&1 &
    until grep -qx ready /tmp/$name.out; do
        kill -0 $! && sleep 0.05 || return
    done
    cat /tmp/$name.pid
}}
"""


@dataclasses.dataclass
class Result:
    status: int
    output: str  # both streams
    directory: Path  # with the files that the script has left


def pack_initramfs(kernel, directory):
    tree = directory / "initramfs"
    (tree / "bin").mkdir(exist_ok=True)
    shutil.copy(arm64.root() / "bin/busybox", tree / "bin")
    shutil.copy(Path(__file__).with_name("guest_init.sh"), tree / "init")
    (modules,) = kernel.glob("**/lib/modules/*/kernel")
    for name in MODULES:
        if (modules / name).exists():
            shutil.copytree(modules / name,
                            tree / "lib/modules" / modules.parent.name / name)
    subprocess.run("find . | cpio --quiet -o -H newc -R 0:0 >../initrd",
                   shell=True, cwd=tree, check=True)
    return directory / "initrd"


class Guest:
    """A running machine, to be used in a `with` statement.

    With ICOUNT, the PMU has `instructions` beside `cycles`, and the guest's
    time follows its instructions, however busy the host is. Without it, the
    guest is faster, and its CPUS really run at the same time.
    """

    def __init__(self, directory, icount=True, kernel="6.1", cpus=1):
        arm64.build()
        self.directory = Path(directory).resolve()
        self.jobs = 0
        self.console = b""
        (self.directory / "jobs").mkdir(parents=True)
        (self.directory / "initramfs").mkdir()
        shares = {"source": (SOURCE, "ro,cache=mmap"),
                  "build": (BUILD, "ro,cache=mmap"),
                  "jobs": (self.directory / "jobs", "rw,cache=mmap")}
        (self.directory / "initramfs/shares").write_text("".join(
            f"{tag} {path} {options}\n"
            for tag, (path, options) in shares.items()))
        shares["debian"] = (arm64.root(), "ro")

        files = arm64.kernel(kernel)
        (image,) = files.glob("boot/vmlinuz-*")
        command = [
            "qemu-system-aarch64", "-M", "virt", "-cpu", "max,pauth-impdef=on",
            "-smp", str(cpus), "-m", "2G", "-nic", "none", "-display", "none",
            "-monitor", "none", "-serial", "stdio", "-no-reboot",
            "-kernel", image, "-initrd", pack_initramfs(files, self.directory),
            "-append", "quiet panic=-1 mitigations=off cryptomgr.notests",
            *(("-icount", "shift=3") if icount else ())]
        for tag, (path, options) in shares.items():
            command += ["-virtfs", f"local,path={path},mount_tag={tag},"
                        "security_model=none,multidevs=remap,"
                        f"readonly={'on' if 'ro' in options else 'off'}"]
        self.qemu = subprocess.Popen(command, stdin=subprocess.PIPE,
                                     stdout=subprocess.PIPE, bufsize=0)

    def __enter__(self):
        try:
            self.expect(b"guest: ready")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.qemu.kill()
        self.qemu.communicate()

    def expect(self, start):
        """The rest of the console's next line that has START."""
        seen = len(self.console)
        while b"\n" not in (rest := self.console[seen:].partition(start)[2]):
            ready = select.select([self.qemu.stdout], [], [], TIMEOUT)[0]
            more = ready and os.read(self.qemu.stdout.fileno(), 4096)
            assert more, ("the guest has ended or hangs:\n"
                          + self.console.decode(errors="replace"))
            self.console += more
        return rest.partition(b"\n")[0].strip()

    def run(self, script, check=True, **variables):
        """Run SCRIPT, with VARIABLES set. What it starts may outlive it."""
        self.jobs += 1
        job = self.directory / "jobs" / str(self.jobs)
        job.mkdir()
        job.chmod(0o777)
        settings = "".join(f"{name}={shlex.quote(str(value))}\n"
                           for name, value in variables.items())
        (job / ".script").write_text(PRELUDE + settings + script + "\n")
        self.qemu.stdin.write(f"{job}\n".encode())
        status = int(self.expect(b"guest: status"))
        output = (job / ".output").read_text(errors="replace")
        assert not (check and status), f"exit status {status}:\n{output}"
        return Result(status, output, job)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("script", type=Path)
    parser.add_argument("--icount", action="store_true",
                        help="count instructions, and keep time by them")
    parser.add_argument("--kernel", choices=arm64.KERNELS, default="6.1")
    parser.add_argument("--cpus", type=int, default=1)
    parser.add_argument("--fixture", action="append", default=[],
                        metavar="VARIABLE=BUILD",
                        help="put the path of a build of builds.py in VARIABLE")
    parser.add_argument("--keep", metavar="DIRECTORY",
                        help="copy the script's files there")
    options = parser.parse_args()
    fixtures = {name: builds.program(build) for name, build in
                (each.split("=") for each in options.fixture)}
    with tempfile.TemporaryDirectory(dir=BUILD) as directory, Guest(
            directory, options.icount, options.kernel, options.cpus) as guest:
        result = guest.run(options.script.read_text(), False, **fixtures)
        if options.keep:
            shutil.copytree(result.directory, options.keep, dirs_exist_ok=True)
    print(result.output, end="")
    return result.status


if __name__ == "__main__":
    sys.exit(main())
