"""Pointer authentication, on an AArch64 kernel whose CPU has it."""

import json

import arm64
import builds
import checks
from debugger import Gdb, parse
from exports import check_threads, core_at, gdb_threads
from paths import CROSS_GDBS
from targets import Target

SCRIPT = """
pid=$(start fixture $program hog)
look() {
    name=$1
    shift
    stgdb -iex 'set debug-file-directory /none' "$@" \\
        -ex 'echo @@' -ex 'show_coroutines --stacks --json' \\
        -ex 'echo @@' -ex 'st_bt the_reader' -ex 'echo @@' -ex bt \\
        -ex 'echo @@' -ex 'x/64gx (char *) the_reader - 512' -ex 'echo @@' \\
        -ex "st_export --output $name.core" >$name.txt 2>&1
}
look live -p $pid
kill -9 $pid
look core $program live.core
"""


def test_signed_return_addresses_are_followed(guest):
    program = builds.program("aarch64-pac")
    files = guest.run(SCRIPT, program=program).directory
    truth = [json.loads(line) for line in
             (files / "fixture.out").read_text().splitlines()
             if line != "ready"]
    target = Target(program, [], truth,
                    setup=(f"set sysroot {arm64.root()}",))

    for name in ("live", "core"):
        _, listing, st_bt, backtrace, stack, _ = (
            (files / f"{name}.txt").read_text().split("@@"))
        words = [int(word, 16) for word in stack.split() if len(word) == 18]
        assert any(0 < word >> 48 < 0x80 for word in words), "nothing is signed"
        checks.check_listing(parse(listing), truth)
        checks.check_switch(st_bt, backtrace, target.actor("reader"))
        check_threads(
            gdb_threads(
                Gdb("multiarch", CROSS_GDBS["multiarch"]),
                core_at(files / f"{name}.core", target)),
            truth, parse(listing))
