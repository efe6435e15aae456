"""The time to load the plugin, and to a first answer on a large program."""

import statistics
import subprocess
import time

import builds
from debugger import Gdb
from listing import CLOCK, ROUNDS, run_tool
from paths import LOADER
from targets import Process

UNITS = 175


def milliseconds(action):
    times = []
    for _ in range(ROUNDS):
        start = time.monotonic()
        action()
        times.append((time.monotonic() - start) * 1000)
    return statistics.median(times)


def loading(directory):
    print(f"\nsource stplugin.scm; medians of {ROUNDS}, in ms\n"
          f"{'GDB':7} {'its start':>9} {'source':>8} {'ratio':>6}")
    for kind, clock in CLOCK.items():
        gdb = Gdb(kind)
        own = milliseconds(lambda: gdb.batch(None))
        ours = statistics.median(
            (int(end) - int(start)) / 1000 for start, end in (
                gdb.batch(None, clock, "echo \\n", f"source {LOADER}",
                          clock).stdout.split() for _ in range(ROUNDS)))
        print(f"{kind:7} {own:9.1f} {ours:8.1f} {ours / own:6.2f}")


def large_program(directory):
    """The fixture, with as much C++ debug information as SRS has."""
    small = builds.program("O0")
    (directory / "unit.cc").write_text(
        "#include <map>\n#include <sstream>\n#include <vector>\nnamespace {\n"
        + "".join(f"struct T{i} {{ std::map<std::string, std::vector<T{i}*>> m;"
                  f" virtual int f() {{ return m[\"\"].size(); }} }} t{i};\n"
                  for i in range(2)) + "}\n")
    subprocess.run(["g++", "-g", "-c", "unit.cc"], cwd=directory, check=True)
    subprocess.run(
        ["gcc", *builds.PLAIN.split(), "-I", small.parent,
         "-I", builds.FIXTURES / "support", *["unit.o"] * UNITS,
         *(builds.FIXTURES / source for source in builds.PARKED),
         *small.parent.glob("st/*.o"), "-pthread", "-lstdc++", "-o", "large"],
        cwd=directory, check=True)
    return directory / "large"


def first_answer(directory):
    program = large_program(directory)
    with Process(program, directory, "idle", 400) as process:
        target = process.kernel_core()
    gdbs = milliseconds(lambda: Gdb("python").batch(target))
    ours = milliseconds(lambda: run_tool("--core", target.core))
    print(f"\nA program of {program.stat().st_size / 1e6:.0f} MB: GDB loads it "
          f"and its core in {gdbs:.0f} ms, and stplugin answers in {ours:.0f} "
          f"ms ({ours / gdbs:.2f})")
