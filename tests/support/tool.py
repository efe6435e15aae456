"""Runs the shell tool."""

import os
import subprocess

from debugger import parse
from paths import BUILD, TOOL
from targets import TIMEOUT


def run(*arguments, status=0, launcher=(), **options):
    done = subprocess.run(
        [*launcher, TOOL, *map(str, arguments)], capture_output=True, text=True,
        timeout=TIMEOUT,
        env={**os.environ, "DEBUGINFOD_URLS": "", **options.pop("env", {})},
        **options)
    assert done.returncode == status, done.stderr
    return done.stderr if status > 1 else done.stdout


def options_for(target):
    return (["--core", target.core] if target.core
            else ["--pid", target.pid])


def json(target, *arguments):
    return parse(run(*options_for(target), *arguments, "--json"))


def read_core(path, command="show_coroutines", arguments="--stacks --json"):
    """Under the sanitizers, with caps on time and memory."""
    done = subprocess.run(
        [BUILD / "tests/fuzz/read_core", path, command, arguments],
        capture_output=True, text=True, timeout=20, env={
            **os.environ, "UBSAN_OPTIONS": "exitcode=99",
            "ASAN_OPTIONS": "exitcode=99:hard_rss_limit_mb=512:"
                            "max_allocation_size_mb=256"})
    assert done.returncode in (0, 2, 3), done.stderr
    assert bool(done.stderr) == bool(done.returncode)
    return done
