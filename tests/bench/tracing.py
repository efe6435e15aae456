"""How fast pmu_trace steps and decodes."""

import subprocess
import time

from call_log import CallLog
from debugger import Gdb
from paths import BUILD

INSTRUCTIONS = 200000
ROUNDS = 50
CASES = {"call-log": "noretcomp=1", "call-log-O2": "noretcomp=0"}


def tracing(directory):
    print(f"\nDecoding {INSTRUCTIONS} instructions; the best of {ROUNDS}\n"
          f"{'build':9} {'config':12} {'steps/s':>8} {'bare ms':>8} "
          f"{'whole ms':>9} {'ratio':>6}")
    for build, config in CASES.items():
        with CallLog(directory, build) as process:
            start = time.monotonic()
            Gdb("python").run(
                process.live(), process.send("r" * 30),
                f"pmu_trace --source step --instructions {INSTRUCTIONS} "
                f"--duration 50s --config {config} --save {directory}/saved")
            rate = INSTRUCTIONS / (time.monotonic() - start)
        bare, seen, whole, named = map(float, subprocess.check_output(
            [BUILD / "tests/bench/decode", directory / "saved", str(ROUNDS)]
        ).split())
        assert seen == named == INSTRUCTIONS, (seen, named)
        print(f"{build:9} {config:12} {rate:8.0f} {1e3 * bare:8.2f} "
              f"{1e3 * whole:9.2f} {whole / bare:6.2f}", flush=True)
