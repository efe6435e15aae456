"""Drives a real GDB in batch mode."""

import json
import os
import re
import resource
import subprocess

import libc_debug
from paths import GDBS, LOADER, WORK
from targets import TIMEOUT, limit

SEPARATOR = "@@ next command @@\n"
BROKEN = re.compile(
    "internal-error|Fatal signal|Python Exception|Traceback|ERROR: In proc"
    "|Exception ignored|Recursive internal")
FRAME = re.compile(
    r"^#(\d+) +(?:0x[0-9a-f]+ (?:\[PAC\] )?in )?"
    r"(<signal handler called>|.+?(?= \())",
    re.M)


class Gdb:
    quick = True  # otherwise it reads what a user's GDB would
    launcher = ()

    def __init__(self, kind, path=None):
        self.kind = kind
        self.path = path or GDBS[kind]
        self.env = {**os.environ, "LC_ALL": "C.UTF-8", "DEBUGINFOD_URLS": "",
                    "XDG_CACHE_HOME": str(WORK / "cache")}
        self.env.pop("GUILE_AUTO_COMPILE", None)

    def command_line(self, target, commands, options=("-batch",)):
        line = [*self.launcher, self.path, "-nx", "-q", *options]
        if target and target.program and self.quick:
            line += ["-iex", libc_debug.setting()]
        for command in target.setup if target else ():
            line += ["-iex", command]
        line += target.arguments if target else []
        for command in commands:
            line += ["-ex", command]
        return line

    def batch(self, target, *commands, cwd=None, timeout=TIMEOUT):
        """Run exactly COMMANDS, with both streams in `stdout`."""
        done = subprocess.run(
            self.command_line(target, commands), env=self.env, cwd=cwd,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, timeout=timeout, encoding="utf-8",
            errors="surrogateescape",
            preexec_fn=lambda: limit(resource.RLIMIT_CORE, 0))
        assert done.returncode in (0, 1), done.stdout
        assert not BROKEN.search(done.stdout), done.stdout
        return done

    def run(self, target, *commands, **options):
        """Load the plugin, and return what each of COMMANDS prints."""
        echo = "echo " + SEPARATOR.replace("\n", "\\n")
        script = [f"source {LOADER}", echo]
        for command in commands:
            script += [command, echo]
        output = self.batch(target, *script, **options).stdout
        output = re.sub(r"^\+echo .*\n", "", output, flags=re.M)
        parts = output.split(SEPARATOR)[1:-1]
        assert len(parts) == len(commands), output
        return parts

    def json(self, target, *commands):
        return [parse(output) for output in
                self.run(target, *(f"{each} --json" for each in commands))]

    def failure(self, target, command):
        """The message of a COMMAND that must make batch GDB fail."""
        done = self.batch(target, f"source {LOADER}", "echo @@", command)
        assert done.returncode == 1, done.stdout
        return done.stdout.partition("@@")[2]


def parse(output):
    assert output.startswith("{"), output
    return json.loads(output)


def frames_in(backtrace):
    """The (level, function) of each frame that GDB printed."""
    return [(int(level), name) for level, name in FRAME.findall(backtrace)]


def functions_in(backtrace):
    return [name for _, name in frames_in(backtrace)]
