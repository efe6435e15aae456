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
from pathlib import Path

from paths import FIXTURES, ST_SOURCE, WORK
from st_patches import (asan_field, free_stacks, no_division, portable,
                        thread_local, thread_yield, valgrind_field)

TRUTH = "support/truth.c"
JOBS = "support/jobs.c"
PARKED = ("coro/parked.c", "coro/waiters.c", TRUTH)
OBJECTS = ("heap/objects.cc", TRUTH)
STALE_POINTERS = ("heap/stale_pointers.cc", TRUTH)
ASAN = "-fsanitize=address -DMALLOC_STACK"
WORKLOAD = ("perf/workload.c", JOBS, TRUTH)
FRAGILE = ("perf/fragile_state.c", JOBS, TRUTH)
CALL_LOG = ("perf/call_log.c", JOBS, TRUTH)
FAULTS = ("diagnose/faults.c", "diagnose/false_alarms.c",
          "diagnose/descriptor_faults.c", "diagnose/outages.c",
          "diagnose/stack_faults.c", TRUTH)
CXX_FAULTS = ("diagnose/cxx_faults.cc", TRUTH)
GROWTH = ("heap/growth.cc", TRUTH)
WORKERS = ("serve/workers.c", TRUTH)
RANDOM_USE = ("coro/random_use.c", TRUTH)
STALLS = ("watch/stalls.c", TRUTH)
WAIT_AGES = ("watch/wait_ages.c", TRUTH)
SRS_CLASSES = ("srs/srs_classes.cc", TRUTH)
ST_FILES = ["sched.c", "stk.c", "sync.c", "key.c", "io.c", "event.c", "md.S"]
ST_FLAGS = ["-w", "-fcommon", "-DLINUX", "-Wa,--noexecstack"]
WARNINGS = ["-Wall", "-Wextra", "-Werror"]

PLAIN = "-g -O0 -DDEBUG"
OPTIMIZED = "-g -O2 -fomit-frame-pointer -DDEBUG"
RELEASE = "-g -O2"

# Otherwise o32 code reloads gp from the frame, which a new stack lacks.
KEEP_GP = "-mplt -mno-shared"


@dataclasses.dataclass(frozen=True)
class Build:
    flags: str = PLAIN
    sources: tuple = PARKED
    edits: tuple = ()
    cc: str = "gcc"
    link: str = "-pthread"
    library: str = "static"  # State Threads: or "shared", or "debian"
    events: str = "-DMD_HAVE_EPOLL"
    afterwards: str = "true"  # a shell command
    qemu: str = None
    sysroot: str = None


def cross(triplet, qemu, flags=OPTIMIZED, edits=(portable,), pie=False):
    """GDB cannot place a position-independent program in QEMU's cores."""
    return Build(flags if pie else f"{flags} -fno-pie", edits=edits,
                 cc=f"{triplet}-gcc", link="-pie" if pie else "-no-pie",
                 qemu=f"qemu-{qemu}", sysroot=f"/usr/{triplet}")


def bare(target, headers, options=""):
    """With no C library, and another CPU's headers."""
    return Build(
        f"{OPTIMIZED} -D__thread= -ffunction-sections -fno-builtin "
        f"-fno-stack-protector -funwind-tables -I {FIXTURES}/support/include "
        f"-nostdlibinc -isystem /usr/{headers}/include {options}",
        (*PARKED, "support/minimal_libc.c"), (portable, no_division),
        f"clang-19 --target={target}", events="-DUSE_POLL",
        link="-nostdlib -static -fuse-ld=lld -Wl,--gc-sections "
             "-Wl,--unresolved-symbols=ignore-all",
        qemu=f"qemu-{target.partition('-')[0]}")


def objects(flags):
    return Build(
        flags, OBJECTS, link="-pthread -lstdc++ -Wl,-rpath,$ORIGIN "
                             "-Wl,--disable-new-dtags",
        afterwards=f"g++ {flags} -shared -fPIC -o libplugin.so "
                   f"{FIXTURES}/heap/objects_plugin.cc")


BUILDS = {
    "O0": Build(),
    "O2": Build(OPTIMIZED),
    "tls": Build(edits=(thread_local, asan_field)),
    "tls-shared": Build(OPTIMIZED, edits=(thread_local,), library="shared"),
    "cxx-frames": Build(OPTIMIZED, ("coro/cxx_frames.cc", TRUTH),
                        link="-lstdc++"),
    "demo": Build(sources=("diagnose/demo_deadlock.c", TRUTH)),
    "no-cfi": Build(f"{PLAIN} -fno-asynchronous-unwind-tables",
                    afterwards="objcopy --remove-section=.debug_frame fixture"),
    "odd-names": Build(afterwards=(
        r"""objcopy --redefine-sym "reader=$(printf 'x\033[2J"\377y')" """
        "--strip-debug fixture")),

    # Without the list.
    "release": Build(RELEASE),
    "release-tls": Build(RELEASE, edits=(thread_local,)),
    "freeing": Build(f"{RELEASE} -DMALLOC_STACK", edits=(free_stacks,)),
    "asan": Build("-g -O1 -fsanitize=address -DMALLOC_STACK",
                  edits=(free_stacks, asan_field, valgrind_field)),

    # Without debug information for State Threads, or without symbols.
    "debian-static": Build(RELEASE, link="-l:libst.a", library="debian"),
    "debian-shared": Build(RELEASE, link="-lst", library="debian"),
    "stripped": Build(RELEASE, afterwards="strip fixture"),
    "stripped-debug": Build(edits=(thread_local, asan_field, valgrind_field),
                            afterwards="strip fixture"),

    # Other toolchains.
    "clang": Build(OPTIMIZED, cc="clang"),
    "lto": Build(f"{OPTIMIZED} -flto", link="-w"),
    "split-dwarf": Build(f"{OPTIMIZED} -gsplit-dwarf"),
    "split-zstd": Build(f"{OPTIMIZED} -gsplit-dwarf", afterwards=(
        "for dwo in *.dwo st/*.dwo; do "
        "objcopy --compress-debug-sections=zstd $dwo; done")),
    "dwarf-4": Build(f"{OPTIMIZED} -gdwarf-4 -gz"),
    "debuglink": Build(OPTIMIZED, afterwards=(
        "objcopy --only-keep-debug fixture fixture.debug && strip fixture && "
        "objcopy --add-gnu-debuglink=fixture.debug fixture")),
    "build-id": Build(OPTIMIZED, afterwards=(
        "id=$(readelf -n fixture | sed -n 's/.*Build ID: //p') && "
        "path=debug/.build-id/$(echo $id | sed 's|..|&/|').debug && "
        "mkdir -p ${path%/*} && objcopy --only-keep-debug fixture $path && "
        "strip fixture")),
    "zstd": Build(OPTIMIZED, afterwards=(
        "objcopy --compress-debug-sections=zstd fixture")),
    "static": Build(OPTIMIZED, edits=(thread_local,), link="-static"),
    "no-pie": Build(f"{OPTIMIZED} -fno-pie", link="-no-pie"),
    "musl": Build(f"{OPTIMIZED} -D__jmpbuf=__jb", edits=(thread_local,),
                  cc="musl-gcc"),
    "musl-static": Build(f"{PLAIN} -D__jmpbuf=__jb", cc="musl-gcc",
                         link="-static"),

    # Faults for st_doctor, and classes with the names of SRS's.
    "faults": Build(sources=FAULTS),
    "faults-malloc": Build(f"{PLAIN} -DMALLOC_STACK", FAULTS),
    "faults-release": Build(f"{RELEASE} -DMALLOC_STACK", FAULTS),
    "faults-asan": Build("-g -O1 -fsanitize=address -DMALLOC_STACK -DDEBUG",
                         FAULTS),
    "faults-asan-inside": Build(f"{PLAIN} {ASAN}", FAULTS,
                                link="-static-libasan"),
    "cxx-faults": Build(sources=CXX_FAULTS, link="-lstdc++"),
    "cxx-faults-asan": Build(f"{PLAIN} {ASAN}", CXX_FAULTS, link="-lstdc++"),
    "growth": Build(sources=GROWTH, link="-lstdc++"),
    "growth-malloc": Build(f"{RELEASE} -DMALLOC_STACK", GROWTH,
                           link="-lstdc++"),
    "growth-asan": Build(f"{PLAIN} {ASAN}", GROWTH, link="-lstdc++"),
    "srs": Build(sources=SRS_CLASSES, link="-lstdc++"),
    "srs-3": Build(
        f"{OPTIMIZED} -DOLD -D_GLIBCXX_USE_CXX11_ABI=0 -fno-pie", SRS_CLASSES,
        link="-no-pie -lstdc++"),

    # A healthy program that does everything.
    "random-use": Build(f"{PLAIN} -DMALLOC_STACK", RANDOM_USE),
    "random-use-O2": Build(OPTIMIZED, RANDOM_USE, edits=(thread_local,)),
    "random-use-release": Build(f"{RELEASE} -DMALLOC_STACK", RANDOM_USE,
                                edits=(free_stacks,)),
    "random-use-stripped": Build(RELEASE, RANDOM_USE,
                                 afterwards="strip fixture"),

    # Stalls, loads and waits of known lengths.
    "stalls": Build(sources=STALLS),
    "stalls-O2": Build(OPTIMIZED, STALLS, (thread_local, thread_yield)),
    "stalls-stripped": Build(RELEASE, STALLS, afterwards="strip fixture"),
    "wait-ages": Build(sources=WAIT_AGES),
    "wait-ages-O2": Build(OPTIMIZED, WAIT_AGES),
    "wait-ages-clang": Build(sources=WAIT_AGES, cc="clang"),
    "crowd": Build(f"{PLAIN} -DMALLOC_STACK", ("watch/crowd.c", JOBS, TRUTH)),

    # Coroutines to step through.
    "workers": Build(f"{PLAIN} -DMALLOC_STACK", WORKERS),
    "workers-tls": Build(sources=WORKERS, edits=(thread_local,)),
    "workers-O2": Build(OPTIMIZED, WORKERS, edits=(thread_local,)),
    "workers-release": Build(RELEASE, WORKERS),

    # Known amounts of work, for the pmu commands.
    "workload": Build(sources=WORKLOAD),
    "workload-O2": Build(OPTIMIZED, WORKLOAD, edits=(thread_local,)),
    "workload-asan": Build("-g -O1 -fsanitize=address -DMALLOC_STACK -DDEBUG",
                           WORKLOAD, edits=(free_stacks,)),
    "workload-freeing": Build(f"{RELEASE} -DMALLOC_STACK", WORKLOAD,
                              edits=(free_stacks,)),
    "workload-static": Build(sources=WORKLOAD, link="-static"),
    "workload-stripped": Build(RELEASE, WORKLOAD, afterwards="strip fixture"),
    "workload-i386": Build(sources=WORKLOAD, cc="i686-linux-gnu-gcc",
                           link="-static"),
    "workload-aarch64": Build(OPTIMIZED, WORKLOAD, (portable, thread_local),
                              "aarch64-linux-gnu-gcc"),
    "tls-aarch64": Build(OPTIMIZED, PARKED, (portable, thread_local),
                         "aarch64-linux-gnu-gcc"),
    "many-threads": Build(sources=("perf/many_threads.c", JOBS, TRUTH),
                          edits=(thread_local,)),
    "fragile": Build(sources=FRAGILE),
    "call-log": Build(sources=CALL_LOG),
    "call-log-O2": Build(OPTIMIZED, CALL_LOG, edits=(thread_local,)),

    # C++ objects, for st_instances and st_refs.
    "objects-O0": objects(f"{PLAIN} -DMALLOC_STACK"),
    "objects-O2": objects(RELEASE),
    "objects-asan-O0": objects(f"{PLAIN} {ASAN}"),
    "objects-asan-O2": objects(f"{OPTIMIZED} {ASAN}"),
    "objects-asan-clang": dataclasses.replace(
        objects(f"{PLAIN} -DMALLOC_STACK"), cc="clang -fsanitize=address"),
    "stale-pointers": Build(sources=STALE_POINTERS, link="-lstdc++"),
    "stale-pointers-asan": Build(f"{PLAIN} {ASAN}", STALE_POINTERS,
                                 link="-lstdc++"),
    "stale-pointers-asan-inside": Build(f"{PLAIN} {ASAN}", STALE_POINTERS,
                                        link="-lstdc++ -static-libasan"),
    "objects-holes": objects(
        f"{PLAIN} -Wl,-z,noseparate-code,-z,max-page-size=0x200000"),
    "large-mappings": Build(RELEASE, ("inferior/large_mappings.cc", TRUTH),
                            link="-lstdc++"),
    "objects-mips": Build(
        f"{PLAIN} -fno-pie -fno-rtti -fno-exceptions -funwind-tables "
        "-nostdinc++ -DNO_CXX_LIBRARY", OBJECTS, (portable,),
        "clang --target=mips-linux-gnu -Qunused-arguments", "-no-pie",
        qemu="qemu-mips", sysroot="/usr/mips-linux-gnu"),

    # Other CPUs.
    "i386": cross("i686-linux-gnu", "i386", edits=(thread_local,)),
    "i386-static": Build(edits=(thread_local,), cc="i686-linux-gnu-gcc",
                         link="-static"),
    "aarch64": cross("aarch64-linux-gnu", "aarch64",
                     edits=(portable, thread_local)),
    "aarch64-pac": cross("aarch64-linux-gnu", "aarch64",
                         f"{OPTIMIZED} -mbranch-protection=pac-ret", pie=True),
    "arm": cross("arm-linux-gnueabihf", "arm", edits=(portable, thread_local)),
    "riscv64": cross("riscv64-linux-gnu", "riscv64",
                     edits=(portable, thread_local)),
    "mips": cross("mips-linux-gnu", "mips", f"{RELEASE} {KEEP_GP}"),
    "mipsel": cross("mipsel-linux-gnu", "mipsel", f"{PLAIN} {KEEP_GP}"),
    "mips64": cross("mips64-linux-gnuabi64", "mips64", PLAIN),
    "mips64el": cross("mips64el-linux-gnuabi64", "mips64el",
                      edits=(portable, thread_local)),
    "aarch64_be": bare("aarch64_be-linux-gnu", "aarch64-linux-gnu"),
    "armeb": bare("armeb-linux-gnueabihf", "arm-linux-gnueabihf",
                  "-march=armv7ve -meabi gnu"),
    "loongarch64": bare("loongarch64-linux-gnu", "aarch64-linux-gnu",
                        "-mno-lsx"),
}


def run(directory, *command):
    subprocess.run([str(word) for word in command], cwd=directory, check=True)


def compile_library(build, directory):
    """Return the arguments that link State Threads."""
    if build.library == "debian":
        return []
    st = directory / "st"
    shutil.copytree(ST_SOURCE, st)
    for change in build.edits:
        change(st)
    shutil.copy(st / "public.h", directory / "st.h")
    command = [*build.cc.split(), *build.flags.split(), *ST_FLAGS,
               build.events, *ST_FILES]
    if build.library == "shared":
        run(st, *command, "-fPIC", "-shared", "-o", "../libst.so")
        return ["-L.", "-lst", "-Wl,-rpath,$ORIGIN"]
    run(st, *command, "-c")
    return sorted(st.glob("*.o"))


def compile_program(build, directory):
    library = compile_library(build, directory)
    run(directory, *build.cc.split(), *build.flags.split(), *WARNINGS, "-I.",
        "-I", FIXTURES / "support",
        *(FIXTURES / source for source in build.sources), *library,
        *build.link.split(), "-o", "fixture")
    run(directory, "sh", "-c", build.afterwards)


def fingerprint(build):
    recipe = dataclasses.replace(
        build, edits=tuple(change.__name__ for change in build.edits))
    digest = hashlib.sha256(repr(recipe).encode())
    for path in [*sorted(FIXTURES.rglob("*.*")),
                 Path(__file__).with_name("st_patches.py")]:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def program(name):
    """The path of the fixture NAME, built if it is missing or stale."""
    directory = WORK / name
    stamp = directory / "fingerprint"
    current = fingerprint(BUILDS[name])
    WORK.mkdir(parents=True, exist_ok=True)
    with open(WORK / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != current:
            shutil.rmtree(directory, ignore_errors=True)
            directory.mkdir()
            compile_program(BUILDS[name], directory)
            stamp.write_text(current)
    return directory / "fixture"


def preloadable(name, directory):
    """Build the fixture NAME as a library, and return its path."""
    path = directory / f"{name}.so"
    subprocess.run(["gcc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", path,
                    FIXTURES / f"perf/{name}.c"], check=True)
    return str(path)


def copy_of(build, directory):
    """The fixture's own files, somewhere that a test may change them."""
    directory.mkdir(parents=True, exist_ok=True)
    source = program(build)
    for path in [source, *source.parent.glob("libst.so")]:
        shutil.copy(path, directory)
    return directory / "fixture"


def build_id(path):
    notes = subprocess.run(["readelf", "-n", path], capture_output=True,
                           text=True).stdout
    return re.search(r"Build ID: (\w+)", notes)[1]


if __name__ == "__main__":
    print(program(sys.argv[1]))
