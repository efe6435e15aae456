"""Standard output has the data that was asked for, and nothing else."""

import gzip
import json
import os
import pty
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

import checks
import tool
import workload
from paths import LOADER, TOOL
from targets import TIMEOUT

RAW = re.compile(rb"([\d.]+ page-faults .*\n)+")
FOLDED = re.compile(rb"(\S+ \d+\n)+")


def streams(line, directory, status=0, **options):
    before = set(directory.iterdir())
    done = subprocess.run([*map(str, line)], capture_output=True, cwd=directory,
                          timeout=TIMEOUT, **options)
    assert done.returncode == status, done.stderr
    assert set(directory.iterdir()) == before
    return done.stdout, done.stderr


def in_gdb(gdb, target, directory, *commands):
    """The streams of the last command, without GDB's own first and last."""
    out, errors = streams(gdb.command_line(target, [
        f"source {LOADER}", *commands[:-1], "echo @@<", commands[-1],
        "echo >@@"]), directory, env=gdb.env)
    return out.partition(b"@@<")[2].rpartition(b">@@")[0], errors


def assert_is_format(name, data):
    if name == "folded":
        assert FOLDED.fullmatch(data), data
    elif name == "svg":
        assert ElementTree.fromstring(data).tag.endswith("svg")
    else:
        assert b"read_request" in gzip.decompress(data)


@pytest.mark.parametrize("name, output", [
    ("folded", []), ("folded", ["--output", "-"]), ("svg", ["--output=-"]),
    ("svg", ["--output", "/dev/stdout"]), ("pprof", ["--output", "-"])])
def test_a_warning_stays_out_of_a_profile(target_of, tmp_path, name, output):
    pid = target_of("live", "O0", "idle").pid
    out, errors = streams([TOOL, "--pid", pid, "--no-stop", "st_export",
                           "--format", name, *output], tmp_path)
    assert_is_format(name, out)
    assert errors.startswith(b"warning: the process was not stopped")


@pytest.mark.parametrize("name", ["folded", "svg", "pprof"])
def test_a_warning_stays_out_of_a_profile_in_gdb(gdb, core, tmp_path, name):
    limit = checks.total(core.truth) - 1
    out, errors = in_gdb(gdb, core, tmp_path, f"st_export --limit {limit} "
                         f"--format {name} --output -")
    assert_is_format(name, out)
    assert f"warning: --limit keeps {limit} of".encode() in errors


def test_a_breakpoint_in_the_window_stays_out_of_the_data(gdb, tmp_path):
    with workload.Workload(tmp_path) as load:
        for options, is_sound in [
                ("--json", lambda out: json.loads(out)["samples"]),
                ("--format folded", FOLDED.fullmatch),
                ("--raw", RAW.fullmatch)]:
            out, errors = in_gdb(
                gdb, load.lean(), tmp_path, "break landmark", load.send("fl"),
                f"pmu_record -e page-faults --duration 50s {options}")
            assert is_sound(out), out
            assert b"landmark" in errors
            assert (b"warning: the window ended early" in errors) == (
                options != "--json")


def test_a_trace_takes_the_place_of_its_report(system_gdb, tmp_path):
    with workload.Workload(tmp_path, "burn", 10) as load:
        saved, report = in_gdb(system_gdb, load.lean(), tmp_path,
                               "pmu_trace --source step --switches 2 --save -")
    assert b"in 2 slices" in report
    (tmp_path / "saved").write_bytes(saved)
    decode = [TOOL, "pmu_trace", "--input", "saved", "--chrome", "-"]
    chrome, report = streams(decode, tmp_path)
    assert json.loads(chrome)["traceEvents"]
    assert b"from stepping" in report and b"checksum" not in report
    assert b"cannot take both" in streams([*decode, "--json"], tmp_path, 2)[1]


@pytest.mark.parametrize("command", ["nn_coroutines", "st_doctor --json"])
def test_a_dash_is_standard_output(core, tmp_path, command):
    line = [TOOL, "--core", core.core, *command.split()]
    assert streams([*line, "--output", "-"], tmp_path) == streams(
        line, tmp_path)


def test_a_core_goes_through_a_pipe_or_keeps_its_holes(target_of, tmp_path):
    line = [TOOL, "--core", target_of("kernel_core", "O0", "idle").core,
            "st_export", "--format", "core", "--output"]
    named, redirected = tmp_path / "named", tmp_path / "redirected"
    tool.run(*line[1:], named)
    with open(redirected, "wb") as file:
        subprocess.run([*line, "-"], stdout=file, check=True)
    assert streams([*line, "-"], tmp_path) == (named.read_bytes(), b"")
    assert redirected.read_bytes() == named.read_bytes()
    assert redirected.stat().st_blocks * 512 < named.stat().st_size / 2


def test_a_slow_reader_of_a_core_does_not_hold_the_process(ticking):
    with subprocess.Popen(
            [TOOL, f"--pid={ticking.pid}", "st_export", "--format=core",
             "--output=-"], stdout=subprocess.PIPE) as child:
        assert child.stdout.read(4) == b"\x7fELF"
        ticking.assert_healthy()
        child.kill()


def test_a_slow_reader_of_text_does_not_hold_the_process(target_of):
    pid = target_of("live", "objects-O0", "leak", 5000).pid
    with subprocess.Popen(
            [TOOL, f"--pid={pid}", "st_instances", "Duplex", "--limit=-1",
             "--output=/dev/stdout"], stdout=subprocess.PIPE) as child:
        child.stdout.read(1)
        status = Path(f"/proc/{pid}/status").read_text()
        assert len(child.stdout.read()) > 1 << 17  # more than a pipe holds
    assert "TracerPid:\t0\n" in status


@pytest.mark.parametrize("command", [
    "st_export --format pprof --output -", "st_export --format core --output -",
    "pmu_record --format pprof --output -", "pmu_trace --save -"])
def test_a_terminal_gets_no_binary_data(core, command):
    master, slave = pty.openpty()
    done = subprocess.run([TOOL, "--core", core.core, *command.split()],
                          stdout=slave, stderr=subprocess.PIPE, text=True)
    os.close(slave)
    os.close(master)
    assert done.returncode == 2 and "is a terminal" in done.stderr
