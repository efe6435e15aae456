"""As an IDE does it: list the threads, pick one, read a local, and step."""

import json
import os
import re
import stat
import subprocess

from paths import SOURCE, TOOL
from serving import FIRST_WORKER, at, line
from targets import TIMEOUT, wait_until


def launch_commands(process):
    """Those of the manual's launch.json."""
    page = (SOURCE / "docs/stepping.md").read_text()
    text = re.search("```json(.*?)```", page, re.S)[1]
    text = text.replace("${workspaceFolder}/objs/srs", str(process.program))
    launch, = json.loads(
        text.replace("--pid srs", f"--pid {process.pid}"))["configurations"]
    return [each["text"] for each in launch["customLaunchSetupCommands"]]


def test_gdbs_machine_interface(system_gdb, workers):
    thread = f"--thread {FIRST_WORKER + 1}"
    with subprocess.Popen(
            [system_gdb.path, "-nx", "-q", "-i=mi"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
            env={**system_gdb.env,
                 "PATH": f"{TOOL.parent}:{os.environ['PATH']}"}) as gdb:
        def ask(command, end=r"\^"):
            print(command, file=gdb.stdin, flush=True)
            return next(row for row in gdb.stdout if re.match(end, row))

        try:
            for command in launch_commands(workers):
                assert "^error" not in ask(command)
            assert len(re.findall('(name|details)="worker',
                                  ask("-thread-info"))) == 4
            assert 'name="secret",value="101"' in ask(
                f"-stack-list-locals {thread} --frame 1 1")
            ask(f"-exec-finish {thread} --frame 0", r"\*stopped")
            ask(f"-break-insert -t -p {FIRST_WORKER + 1} {at('YIELD')}")
            ask("-exec-continue", r"\*stopped")
            stop = ask(f"-exec-next {thread}", r"\*stopped")
        finally:
            gdb.kill()
    assert f'line="{line("WOKEN")}"' in stop and 'value="1"' in stop
    workers.assert_healthy()


def test_lldb(workers, tmp_path):
    path = tmp_path / "socket"
    commands = [f"process connect -p gdb-remote unix-connect://{path}",
                "thread list",
                f"thread select {FIRST_WORKER + 1}", "bt", "frame select 1",
                "frame variable secret", "frame select 0",
                "thread step-out", "next", "next", "frame variable secret"]
    with subprocess.Popen([TOOL, "--pid", str(workers.pid), "serve",
                           "--listen", path]) as proxy:
        try:
            wait_until(path.exists, "the socket")
            assert stat.S_IMODE(path.stat().st_mode) == 0o600
            output = subprocess.run(
                ["lldb", "--no-lldbinit", "--batch", workers.program,
                 *(word for each in commands for word in ("-o", each))],
                capture_output=True, text=True, timeout=TIMEOUT).stdout
            assert proxy.wait(TIMEOUT) == 0 and not path.exists()
        finally:
            proxy.kill()
    listing = output.partition("thread list")[2].partition("(lldb)")[0]
    assert listing.count("name = 'worker'") == 4, output
    assert re.findall(r"secret = (\d+)\n", output) == ["101", "202"], output
    workers.assert_healthy()
