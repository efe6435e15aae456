"""Fixtures for other CPUs, under qemu-user."""

import contextlib
import signal
import threading

import builds
from targets import TIMEOUT, Process, Target, wait_until


def launcher(name, *options):
    build = builds.BUILDS[name]
    libraries = ("-L", build.sysroot, "-E", "LD_LIBRARY_PATH=/lib")
    return (build.qemu, *(libraries if build.sysroot else ()), *options)


def setup(name):
    sysroot = builds.BUILDS[name].sysroot
    return (f"set sysroot {sysroot or '/'}",)


@contextlib.contextmanager
def guest_core(name, directory, scene):
    """The core that QEMU itself writes."""
    with Process(name, directory, scene, launcher=launcher(name)) as process:
        process.child.send_signal(signal.SIGQUIT)
        process.child.wait(TIMEOUT)
        (core,) = directory.glob("qemu_*.core")
        target = process.as_core(core)
    target.setup = setup(name)
    yield target
    core.unlink()


@contextlib.contextmanager
def gdbstub(name, directory, scene):
    """Good for one GDB, which lets it run until it is ready."""
    socket = directory / "stub"
    with Process(name, directory, scene, wait=False,
                 launcher=launcher(name, "-g", "stub")) as process:
        def stop_when_ready():
            process.wait_until_ready()
            process.child.send_signal(signal.SIGINT)

        wait_until(lambda: socket.exists() and process.is_blocked(), "QEMU")
        stopper = threading.Thread(target=stop_when_ready, daemon=True)
        stopper.start()
        yield Target(
            process.program,
            [str(process.program), "-ex", f"target remote {socket}",
             "-ex", "handle SIGUSR1 nostop noprint", "-ex", "continue"],
            process.truth, setup=setup(name))
