"""Other systems' programs and libraries, from conda-forge."""

import fcntl
import shutil
import subprocess
from contextlib import contextmanager

from paths import CACHE

SYSTEMS = CACHE / "systems"


@contextmanager
def cached(name):
    """A directory, and whether the caller must fill it. That is done once."""
    directory = SYSTEMS / name
    finished = SYSTEMS / f"{name}.finished"
    SYSTEMS.mkdir(parents=True, exist_ok=True)
    with open(SYSTEMS / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        is_new = not finished.exists()
        if is_new:
            shutil.rmtree(directory, ignore_errors=True)
        yield directory, is_new
        finished.touch()


def environment(*packages):
    """The prefix in which PACKAGES, such as "gdb=9.2", are installed."""
    name = "+".join(packages).replace("=", "-")
    with cached(name) as (prefix, is_new):
        if is_new:
            subprocess.run(
                ["micromamba", "create", "--quiet", "--yes", "--prefix", prefix,
                 "--override-channels", "--channel", "conda-forge", *packages],
                check=True)
    return prefix
