"""Under a limit on memory, an answer is whole or says that it is not."""

import json
import os
import resource
import subprocess

import pytest

import tool
from paths import TOOL
from targets import TIMEOUT, limit

MIB = 1 << 20
STEP = int(os.environ.get("MEMORY_STEP", MIB // 2))
EXCUSES = ("out of memory", "Cannot allocate memory")


def outcome(output, whole):
    """A failure may come after a part of the answer."""
    if output == whole:
        return "whole"
    assert any(excuse in output for excuse in EXCUSES), output
    if not output.rstrip().endswith("}"):
        return "failed"
    assert not json.loads(output)["complete"], output
    return "partial"


@pytest.mark.parametrize("build, command", [
    ("objects-O0", "st_instances"),
    ("split-dwarf", "show_coroutines --stacks")])
def test_the_shell_tool_is_right_at_every_limit(target_of, build, command):
    scene = () if build.startswith("objects") else ("idle",)
    words = [*tool.options_for(target_of("gcore", build, *scene)),
             *command.split(), "--json"]
    whole = tool.run(*words)
    seen = []
    for size in range(16 * MIB, 512 * MIB, STEP):
        done = subprocess.run(
            [TOOL, *words], capture_output=True, text=True, timeout=TIMEOUT,
            preexec_fn=lambda: limit(resource.RLIMIT_AS, size))
        assert done.returncode in (0, 3), (size, done.stderr)
        seen.append(outcome(done.stdout + done.stderr, whole))
        if seen[-4:] == ["whole"] * 4:
            break
    assert seen[0] == "failed" and seen[-1] == "whole"


def leave_spare(size):
    """A command that sets GDB's limit to what it has now, and SIZE more."""
    return ("shell prlimit --pid $PPID --as=$(("
            f"$(cut -d' ' -f1 /proc/$PPID/statm) * {resource.getpagesize()} "
            f"+ {size})):")


def test_gdb_lives_on_and_then_has_the_whole_answer(gdb, target_of):
    target = target_of("gcore", "objects-O0")
    command = f"st_refs {target.address('of_thread')} --path --json"
    (whole,) = gdb.run(target, command)

    # A file that has changed is read afresh.
    script = [command]
    for spare in range(2 * MIB, 48 * MIB, STEP):
        script += [f"shell touch {target.program}", leave_spare(spare),
                   command, "shell prlimit --pid $PPID --as=unlimited:"]
    outputs = gdb.run(target, *script, command)
    assert {outcome(each, whole) for each in outputs[3::4]} > {"whole"}
    assert outputs[-1] == whole
