"""Runs the shell tool."""

import os
import subprocess

from debugger import parse
from paths import TOOL
from targets import PATIENCE


def run(*arguments, status=0, launcher=(), **options):
    done = subprocess.run(
        [*launcher, TOOL, *map(str, arguments)], capture_output=True, text=True,
        timeout=PATIENCE,
        env={**os.environ, "DEBUGINFOD_URLS": "", **options.pop("env", {})},
        **options)
    assert done.returncode == status, done.stderr
    return done.stderr if status > 1 else done.stdout


def target_of(subject):
    return (["--core", subject.core] if subject.core
            else ["--pid", subject.target[1]])


def json(subject, *arguments):
    return parse(run(*target_of(subject), *arguments, "--json"))
