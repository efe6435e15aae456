"""Exports a core, and checks its threads against a fixture's truth."""

import os
import re
import subprocess

import checks
from debugger import functions_in, parse
from targets import TIMEOUT, Target

LIST = "show_coroutines --stacks --json"

TID_BASE = 10_000_000

GDB_HEADING = r"^Thread \d+ .*LWP (\d+).*:$"


def core_at(path, target):
    return Target(target.program, [str(target.program), str(path)],
                  target.truth, path, target.setup)


def export(gdb, target, path):
    """The new core, the summary, and the listing of the original."""
    summary, listing = gdb.run(
        target, f"st_export --output {path} --json", LIST)
    return core_at(path, target), parse(summary), parse(listing)


def threads_in(output, heading, read):
    """What READ finds under each HEADING, by the tid in that."""
    parts = re.split(heading, output, flags=re.M)[1:]
    threads = dict(zip(map(int, parts[::2]), map(read, parts[1::2])))
    assert 2 * len(threads) == len(parts)
    return threads


def gdb_threads(gdb, target):
    done = gdb.batch(target, "thread apply all -c bt -frame-arguments none")
    return threads_in(done.stdout, GDB_HEADING, functions_in)


def check_threads(threads, truth, listing):
    rows = checks.by_address(listing)
    parked = {TID_BASE + row["id"] for row in rows.values()
              if row["state"] != "running"}
    assert {tid for tid in threads if tid > TID_BASE} == parked
    for actor in truth:
        functions = threads[
            actor["tid"] if actor["state"] == "running"
            else TID_BASE + rows[actor["address"]]["id"]]
        noted = [name for name, _ in actor["calls"]]
        found = [name for name in functions if name in noted]
        assert found[:len(noted)] == noted, actor["role"]
        if actor["role"] == "unstarted":
            assert functions[0] == actor["start"]


def run_other_tool(*command):
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True,
        timeout=TIMEOUT, env={**os.environ, "DEBUGINFOD_URLS": ""})
