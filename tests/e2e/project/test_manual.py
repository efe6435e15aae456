"""Runs the manual's examples.

A comment before each says `run on: BUILD ARGUMENTS`, and may add `, crashed`;
or it says `not run: REASON`. What an example shows must be printed, in that
order, but for numbers and for what `...` stands for.
"""

import os
import re
import subprocess

import pytest

import tool
from commands import COMMANDS
from paths import LOADER, SOURCE, TOOL
from targets import TIMEOUT, Process

PAGES = [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))]
BLOCK = re.compile(r"(?:^<!-- (.*) -->\n)?^```\w*\n((?:.*\n)*?)```$", re.M)
TYPED = re.compile(r"^(?:\(gdb\) |(?:\$ )?(?=stplugin ))(.*?)(?: +# .*)?$",
                   re.M)
EXAMPLES = [(page.name, note, text) for page in PAGES
            for note, text in BLOCK.findall(page.read_text())
            if TYPED.search(text)]


def pattern_of(line):
    pattern = re.escape(" ".join(line.split()))
    pattern = re.sub(r"0x[0-9a-f]+|\d[\d,]*", r"[0-9a-fx,]+", pattern)
    return pattern.replace(re.escape("..."), ".*")


def assert_shown(text, output):
    printed = (" ".join(line.split()) for line in output.splitlines())
    for line in text.splitlines():
        if line.strip() and not TYPED.match(line) and line[:5] != "$ gdb":
            assert any(re.fullmatch(pattern_of(line), each)
                       for each in printed), f"{line}\nis not in\n{output}"


def run_in_gdb(gdb, target, lines, directory):
    (directory / "example.gdb").write_text("\n".join(lines).replace(
        "source stplugin.scm", ""))
    return gdb.batch(target, f"source {LOADER}", "source example.gdb",
                     cwd=directory)


def run_in_shell(process, lines, directory):
    script = "\n".join([f"pidof() {{ echo {process.pid}; }}", *lines])
    return subprocess.run(
        ["sh", "-ec", script],
        env={**os.environ, "PATH": f"{TOOL.parent}:{os.environ['PATH']}"},
        cwd=directory, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        text=True, timeout=TIMEOUT)


def test_every_example_says_how_it_is_run():
    assert EXAMPLES and not [
        (page, text) for page, note, text in EXAMPLES
        if not re.match(r"(run on|not run): \w", note)]


@pytest.mark.parametrize("scene, text", [
    pytest.param(note.removeprefix("run on: "), text, id=page)
    for page, note, text in EXAMPLES if note.startswith("run on: ")])
def test_an_example_works_as_shown(system_gdb, tmp_path, scene, text):
    scene, crashed, _ = scene.partition(", crashed")
    build, *arguments = scene.split()
    lines = TYPED.findall(text)
    with Process(build, tmp_path, *arguments, spins=True) as process:
        target = process.kernel_core(None) if crashed else process.live()
        if crashed:
            os.link(target.core, tmp_path / "srs.core")
        done = (run_in_gdb(system_gdb, target, lines, tmp_path)
                if "(gdb)" in text else run_in_shell(process, lines, tmp_path))
    assert done.returncode == 0, done.stdout
    assert_shown(text, done.stdout)


@pytest.mark.parametrize("command", COMMANDS)
def test_options_in_the_prose_exist(command):
    known = set(re.findall(r"--?[a-zA-Z][\w-]*", tool.run(command, "--help")))
    for page in PAGES:
        for span in re.findall(rf"`{command} ([^`\n]*)`", page.read_text()):
            used = re.findall(r"(?:^| )(--?[a-zA-Z][\w-]*)",
                              span.partition(" -- ")[0])
            assert set(used) <= known, (page, span)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)",
                                   page.read_text()):
        text = (page.parent / name if name else page).read_text()
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", text, re.M)]
