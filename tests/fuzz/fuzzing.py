"""Runs the libFuzzer targets.

The target NAME is NAME.c. Its first inputs are the lines of NAME.seeds, or the
bytes that `seeds()` of NAME_seeds.py yields. That file may also set RUNS, the
length of the short run, and MAX_LEN, and define `environment()`.

`python3 fuzzing.py [SECONDS] [NAME...]` runs each for that long.
"""

import importlib
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "support"))

from paths import BUILD, WORK  # noqa: E402

FUZZER = os.environ.get("FUZZER", BUILD / "tests/fuzz/fuzz")
TARGETS = sorted(path.stem for path in HERE.glob("*.c")
                 if f"\nFUZZ({path.stem})" in path.read_text())


def recipe(name):
    lines = HERE / f"{name}.seeds"
    if lines.exists():
        return SimpleNamespace(seeds=lines.read_bytes().splitlines)
    return importlib.import_module(f"{name}_seeds")


def fuzz(name, directory, seconds=None):
    """Return libFuzzer's log. With no SECONDS, the run is short and seeded."""
    how = recipe(name)
    corpus = directory / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(how.seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    # Compared values include addresses, which differ from run to run.
    length = ([f"-max_total_time={seconds}"] if seconds else
              ["-seed=1", "-use_cmp=0",
               f"-runs={getattr(how, 'RUNS', 10000)}"])
    done = subprocess.run(
        [FUZZER, *length, "-timeout=20", "-reload=0", "-malloc_limit_mb=512",
         f"-max_len={getattr(how, 'MAX_LEN', 4096)}", corpus],
        cwd=directory, capture_output=True, text=True, errors="replace",
        env={**os.environ, **getattr(how, "environment", dict)(),
             "FUZZ_TARGET": name})
    assert done.returncode == 0, f"in {directory}:\n{done.stderr[-8000:]}"
    return done.stderr


def coverage(log, moment):
    return int(re.search(rf"{moment} +cov: (\d+)", log)[1])


def main(arguments):
    seconds = int(arguments.pop(0)) if "".join(arguments[:1]).isdigit() else 600
    for name in set(arguments) - set(TARGETS):
        sys.exit(f"There is no target {name}; there are: {' '.join(TARGETS)}")
    for name in arguments or TARGETS:
        log = fuzz(name, WORK / "fuzz" / name, seconds)
        print(f"{name}: {log.splitlines()[-1]}, "
              f"{coverage(log, 'DONE')} edges", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
