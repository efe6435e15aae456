"""Runs the shell tool."""

import os
import subprocess

from debugger import parse
from paths import TOOL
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
