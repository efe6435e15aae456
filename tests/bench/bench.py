"""Runs the benchmarks that are named, or all. Each has its own baseline."""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))

import counting  # noqa: E402
import crowd  # noqa: E402
import debugger  # noqa: E402
import listing  # noqa: E402
import objects  # noqa: E402
import pausing  # noqa: E402
import starting  # noqa: E402
import stepping  # noqa: E402
import tracing  # noqa: E402
import watching  # noqa: E402

BENCHMARKS = {each.__name__: each for each in (
    listing.listing, listing.scaling, listing.searching, pausing.pause,
    starting.loading, starting.first_answer,
    counting.totals, counting.shares, counting.cost,
    crowd.crowd, crowd.doctor, crowd.footprint, watching.watching,
    tracing.tracing, stepping.stepping,
    objects.objects,
)}


def main(names):
    debugger.Gdb.quick = False
    if set(names) - set(BENCHMARKS):
        sys.exit(f"The benchmarks are: {' '.join(BENCHMARKS)}")
    for name in names or BENCHMARKS:
        with tempfile.TemporaryDirectory() as directory:
            BENCHMARKS[name](Path(directory))


if __name__ == "__main__":
    main(sys.argv[1:])
