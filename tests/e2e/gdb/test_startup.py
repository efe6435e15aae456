"""What stplugin.gdb does as GDB starts, and all that it leaves alone."""

import re

import pytest

import checks
from debugger import parse
from paths import BUILD, STARTUP
from targets import Target
from terminal import Terminal

START = f"source {STARTUP}"
STARTED = Target(None, [], [], setup=(START,))
STATE = ["info set", "show user", "show convenience", "show values",
         "info breakpoints", "sho args"]
NAMES = {
    "python": "python print(sorted(globals()))",
    "guile": "guile (begin (display (list %load-should-auto-compile "
             "(current-module) (module-map cons (current-module)))) "
             "(force-output))",
}


def state_of(gdb, target, *more):
    """Each line, but for variables that are void, as every unset one is."""
    output = gdb.batch(target, *STATE, *more).stdout
    return {re.sub(r"\b[0-9a-f]{12}\b|^convenience: +", "", line)
            for line in output.splitlines() if not line.endswith(" = void")}


@pytest.mark.parametrize("again", [[], ["source stplugin.scm"], [START]])
def test_it_defines_the_commands(gdb, core, tmp_path, again):
    gdb.env["XDG_CACHE_HOME"] = str(tmp_path)
    output = gdb.batch(core.after(START), "echo @@", *again,
                       "nn_coroutines --json", cwd=tmp_path).stdout

    assert parse(output.partition("@@")[2])["total"] == checks.total(core.truth)
    assert not list(tmp_path.iterdir())


def test_only_the_source_path_changes(gdb):
    plain, ours = (state_of(gdb, target, NAMES[gdb.kind])
                   for target in (None, STARTED))

    (before,), (after,) = plain - ours, ours - plain
    assert before.startswith("directories:")
    assert after == before.replace("$cdir", f"{BUILD}:$cdir")


def test_a_terminal_shows_nothing(gdb, tmp_path):
    gdb.env["XDG_CACHE_HOME"] = str(tmp_path)
    with Terminal(gdb, None, options=("-ix", STARTUP)) as terminal:
        assert terminal.greeting == "started\n(gdb) "
        assert terminal.ask("source stplugin.scm").count("\n") == 1


def test_the_library_is_loaded_only_when_it_is_used(gdb):
    look = "shell grep -q libstplugin /proc/$PPID/maps && echo in || echo out"
    output = gdb.batch(STARTED, "help st_bt", look, "st_bt", look).stdout
    assert re.findall("^(in|out)$", output, re.M) == ["out", "in"]


def test_a_gdb_with_python_starts_no_shell(system_gdb):
    assert "$_shell_exit" not in system_gdb.batch(STARTED, "show conv").stdout


def test_a_gdb_with_neither_language_starts_quietly(system_gdb, tmp_path):
    """With an empty module for `gdb`, it has no Python that we could use."""
    (tmp_path / "python" / "gdb").mkdir(parents=True)
    (tmp_path / "python" / "gdb" / "__init__.py").touch()
    plain, ours = (
        state_of(system_gdb, Target(None, ["-D", tmp_path], [], setup=setup),
                 "help st_bt")
        for setup in ((), (START,)))

    assert [line.split(":")[0] for line in ours - plain] == ["directories"]
    assert any("Undefined command" in line for line in ours)


def test_a_gdb_with_an_old_guile_starts_quietly(guile_gdb):
    """It would go on to Python, which this one lacks."""
    pretend = "guile (set! effective-version (const \"2.0\"))"
    plain, ours = (
        state_of(guile_gdb, Target(None, [], [], setup=setup), "help st_bt")
        for setup in ((pretend,), (pretend, START)))

    assert [line.split(":")[0] for line in ours - plain] == ["directories"]
    assert any("Undefined command" in line for line in ours)
