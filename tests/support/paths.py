"""Where the tests find the checkout, the build and the tools."""

import os
import shutil
import subprocess
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
FIXTURES = SOURCE / "tests" / "fixtures"
BUILD = Path(os.environ.get("STPLUGIN_BUILD", SOURCE / "build")).resolve()
LOADER = BUILD / "stplugin.scm"
STARTUP = BUILD / "stplugin.gdb"
AGENT = BUILD / ".libs" / "libstplugin-agent.so"
TOOL = BUILD / "stplugin"
WORK = BUILD / "tests" / "work"

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE /= "stplugin"
ST_SOURCE = Path(os.environ.get("ST_SOURCE", CACHE / "state-threads"))

# Those that know other CPUs.
CROSS_GDBS = {
    "multiarch": shutil.which("gdb-multiarch"),
    "guile": os.environ.get("GDB_GUILE", str(CACHE / "gdb-guile/bin/gdb")),
}


def chosen_gdb():
    """The GDB that the user names, under its kind."""
    if not (name := os.environ.get("GDB")):
        return {}
    path = shutil.which(name)
    assert path, f"GDB is {name}, which is not a program"
    options = subprocess.check_output([path, "--configuration"], text=True)
    for kind in ("guile", "python"):
        if f"--with-{kind}" in options:
            return {kind: os.path.abspath(path)}
    raise AssertionError(f"{path} has neither Guile nor Python")


GDBS = {"python": shutil.which("gdb"), **CROSS_GDBS}
if "GDB_GUILE" not in os.environ and not os.path.exists(GDBS["guile"]):
    GDBS["guile"] = str(CACHE / "gdb-guile-native/bin/gdb")
GDBS.update(chosen_gdb())
