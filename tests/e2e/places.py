"""Where the tests find the checkout, the build and the tools."""

import os
import shutil
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
FIXTURES = SOURCE / "tests" / "fixtures"
BUILD = Path(os.environ.get("STPLUGIN_BUILD", SOURCE / "build")).resolve()
LOADER = BUILD / "stplugin.scm"
TOOL = BUILD / "stplugin"
WORK = BUILD / "tests" / "work"

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE /= "stplugin"
ST_SOURCE = Path(os.environ.get("ST_SOURCE", CACHE / "state-threads"))

GDBS = {
    "python": os.environ.get("GDB") or shutil.which("gdb"),
    "multiarch": shutil.which("gdb-multiarch"),
    "guile": os.environ.get("GDB_GUILE", str(CACHE / "gdb-guile/bin/gdb")),
}
