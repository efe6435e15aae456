"""Runs the manual's examples, and checks its links.

A comment before each example says `run on: BUILD ARGUMENTS`, and may add
`, crashed`; or it says `not run: REASON`. An example has commands after `$ ` or
`(gdb) `. Each must print the lines that are shown below it, in that order.
Numbers, context ids and source files may differ, and `...` stands for any text.
If a command uses an address that was shown before, it gets the real one.
Before a command that ends in `# later`, the fixture gets a byte of input.
"""

import os
import re
import subprocess

import pytest

import tool
from commands import COMMANDS
from paths import SOURCE, TOOL
from targets import TIMEOUT, Process, wait_until

PAGES = [*sorted(SOURCE.glob("README*.md")), *sorted(SOURCE.glob("docs/*.md"))]
BLOCK = re.compile(r"(?:^<!-- (.*) -->\n)?^```\w*\n((?:.*\n)*?)```$", re.M)
TYPED = re.compile(r"^(?:\(gdb\) |\$ (?!gdb )|(?=stplugin ))(.*)\n", re.M)
EXAMPLES = [(page.name, note, text) for page in PAGES
            for note, text in BLOCK.findall(page.read_text())
            if TYPED.search(text)]
RUN = [pytest.param(note.removeprefix("run on: "), text, id=page)
       for page, note, text in EXAMPLES if note.startswith("run on: ")]
ADDRESS = r"0x[0-9a-f]+"
VARYING = {ADDRESS: f"({ADDRESS})", r"\[[a-z0-9]{8}\]": r"\[\w+\]",
           r"(?<= at )\S+:\d+": r"\S+:\d+", r"\d[\d,]*(?:\.\d+)?": r"[\d,.]+",
           r"\.\.\.": ".*",
           # The longest stall may have begun before the watch.
           "the longest:": "the longest:(?: at least)?"}


def pattern_of(line):
    parts = re.split(f"({'|'.join(VARYING)})", " ".join(line.split()))
    pattern = "".join(
        next(VARYING[kind] for kind in VARYING
             if re.fullmatch(kind.removeprefix("(?<= at )"), part))
        if index % 2 else re.escape(part) for index, part in enumerate(parts))
    return pattern.replace(r"\ .*\ ", r"\ (?:.*\ )?")  # a cell may be empty


def match_shown(shown, output):
    """Return the real address for each one that is SHOWN."""
    printed = (" ".join(line.split()) for line in output.splitlines())
    real = {}
    for line in shown.splitlines():
        if line.strip() in ("", "..."):
            continue
        found = next(filter(None, (re.fullmatch(pattern_of(line), each)
                                   for each in printed)), None)
        assert found, f"{line}\nis not in\n{output}"
        real.update(zip(re.findall(ADDRESS, line), found.groups()))
    return real


def steps_of(example):
    """Each command, with the output that is shown for it."""
    parts = TYPED.split(example)
    return list(zip(parts[1::2], parts[2::2]))


def run_in_shell(process, steps, directory):
    real = {}
    for command, shown in steps:
        if command.endswith("# later"):
            process.write("+")
            process.wait_until_ready()
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c",
             re.sub(ADDRESS, lambda found: real[found[0]], command)],
            env={**os.environ, "pid": str(process.pid),
                 "PATH": f"{TOOL.parent}:{os.environ['PATH']}"},
            cwd=directory, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            text=True, timeout=TIMEOUT)
        assert done.returncode == 0, done.stdout
        real.update(match_shown(shown, done.stdout))


def wait_for_hog(process):
    wait_until(lambda: "[hog]" in tool.run("--pid", process.pid, "st_doctor"),
               "the scheduler to fall behind")


def test_every_example_says_how_it_is_run():
    assert EXAMPLES and not [
        (page, text) for page, note, text in EXAMPLES
        if not re.match(r"(run on|not run): \w", note)]


@pytest.mark.parametrize("scene, text", RUN)
def test_an_example_works_as_shown(system_gdb, tmp_path, scene, text):
    scene, crashed, _ = scene.partition(", crashed")
    build, *arguments = scene.split()
    steps = steps_of(text)
    assert any(shown.strip(".\n") for _, shown in steps), "it shows no output"
    with Process(build, tmp_path, *arguments, spins=True) as process:
        target = process.kernel_core(None) if crashed else process.live()
        if crashed:
            os.link(target.core, tmp_path / "srs.core")
        if "hog" in arguments:
            wait_for_hog(process)
        if "(gdb)" not in text:
            return run_in_shell(process, steps, tmp_path)
        outputs = system_gdb.run(target, *(command for command, _ in steps),
                                 cwd=tmp_path)
    for (_, shown), output in zip(steps, outputs):
        match_shown(shown, output)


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
