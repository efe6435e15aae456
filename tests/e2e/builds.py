"""Builds the fixtures, with Debian's State Threads, in each way that we test.

`python3 builds.py NAME` builds one and prints its path.
"""

import dataclasses
import fcntl
import hashlib
import re
import shutil
import subprocess
import sys

from places import FIXTURES, SOURCE, ST_SOURCE, WORK

ZOO = ("zoo.c", "cast.c", "truth.c")
ST_FILES = ["sched.c", "stk.c", "sync.c", "key.c", "io.c", "event.c"]
ST_FLAGS = ["-w", "-fcommon", "-DLINUX", "-DMD_HAVE_EPOLL"]
WARNINGS = ["-Wall", "-Wextra", "-Werror"]


def edit(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text(), flags=re.M)
    assert count, f"{pattern} is not in {path}"
    path.write_text(text)


def thread_local(st):
    """Give each OS thread a scheduler, as SRS 5 and later do."""
    names = "_st_this_vp|_st_this_thread|_st_eventsys|_st_active_count"
    declared = rf"(\w+\s+\*?({names})( =.*)?;)"
    edit(st / "common.h", rf"extern {declared}", r"extern __thread \1")
    edit(st / "sched.c", rf"^{declared}", r"__thread \1")
    edit(st / "event.c", rf"^{declared}", r"__thread \1")
    edit(st / "event.c", r"^static (struct _st_\w+data )",
         r"static __thread \1")
    edit(st / "io.c", r"^static (_st_netfd_t \*_st_netfd_freelist)",
         r"static __thread \1")
    edit(st / "stk.c", r"^ST_HIDDEN (\w+ _st_free_stacks) = .*",
         r"static __thread \1;")
    edit(st / "stk.c", r"^(  for \(qp = _st_free_stacks)",
         r"  if (!_st_free_stacks.next) ST_INIT_CLIST(&_st_free_stacks);\n\1")


def asan_field(st):
    """Add the member by which MD_ASAN moves every later one."""
    edit(st / "common.h", r"^(  st_utime_t due;)", r"  void *fake_stack;\n\1")


@dataclasses.dataclass(frozen=True)
class Build:
    flags: str = "-g -O0 -DDEBUG"
    sources: tuple = ZOO
    edits: tuple = ()
    cc: str = "gcc"
    link: str = ""
    shared: bool = False  # State Threads is in a library of its own


OPTIMIZED = "-g -O2 -fomit-frame-pointer -DDEBUG"

BUILDS = {
    "O0": Build(),
    "O2": Build(OPTIMIZED),
    "tls": Build(edits=(thread_local, asan_field)),
    "tls-shared": Build(OPTIMIZED, edits=(thread_local,), shared=True),
    "classes": Build(OPTIMIZED, ("classes.cc", "truth.c"), link="-lstdc++"),
    "demo": Build(sources=("demo.c", "truth.c")),
    # What no_cfi() leaves has only its frame pointers.
    "no-cfi": Build("-g -O0 -DDEBUG -fno-asynchronous-unwind-tables"),
}


def run(directory, *command):
    subprocess.run([str(word) for word in command], cwd=directory, check=True)


def no_cfi(directory):
    run(directory, "objcopy", "--remove-section=.debug_frame", "zoo")


AFTERWARDS = {"no-cfi": no_cfi}


def compile_library(build, directory):
    """Return the arguments that link State Threads."""
    st = directory / "st"
    shutil.copytree(ST_SOURCE, st)
    for change in build.edits:
        change(st)
    shutil.copy(st / "public.h", directory / "st.h")
    command = [*build.cc.split(), *build.flags.split(), *ST_FLAGS,
               "-Wa,--noexecstack", *ST_FILES, "md.S"]
    if build.shared:
        run(st, *command, "-fPIC", "-shared", "-o", "../libst.so")
        return ["-L.", "-lst", f"-Wl,-rpath,{directory}"]
    run(st, *command, "-c")
    return sorted(st.glob("*.o"))


def compile_program(name, directory):
    build = BUILDS[name]
    library = compile_library(build, directory)
    run(directory, *build.cc.split(), *build.flags.split(), *WARNINGS, "-I.",
        *(FIXTURES / source for source in build.sources), *library,
        "-pthread", *build.link.split(), "-o", "zoo")
    if name in AFTERWARDS:
        AFTERWARDS[name](directory)


def fingerprint():
    digest = hashlib.sha256()
    for path in [*sorted(FIXTURES.iterdir()), SOURCE / "tests/e2e/builds.py"]:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def program(name):
    """The path of the fixture NAME, built if it is missing or stale."""
    directory = WORK / name
    stamp = directory / "fingerprint"
    WORK.mkdir(parents=True, exist_ok=True)
    with open(WORK / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != fingerprint():
            shutil.rmtree(directory, ignore_errors=True)
            directory.mkdir()
            compile_program(name, directory)
            stamp.write_text(fingerprint())
    return directory / "zoo"


if __name__ == "__main__":
    print(program(sys.argv[1]))
