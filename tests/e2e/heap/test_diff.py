"""Files for `st_instances --diff`, as people and their tools save them."""

import json
import subprocess

import pytest

import tool
from paths import LOADER
from targets import TIMEOUT

GONE = '{"class": "Gone", "count": %s, "bytes": null}'
ANSWER = '{"schema": 1, "classes": [\n%s], "complete": true}\n'
PLAIN = ANSWER % GONE % 325


@pytest.fixture
def diff(target_of, tmp_path):
    core = target_of("gcore", "objects-O0").core

    def run(contents, *more, status=0):
        path = tmp_path / "before.json"
        path.write_bytes(
            contents if isinstance(contents, bytes) else contents.encode())
        return tool.run("--core", core, "st_instances", *more, "--diff", path,
                        "--json", status=status)
    return run


def change_of_gone(output):
    return next(row["count_change"] for row in json.loads(output)["classes"]
                if row["class"] == "Gone")


@pytest.mark.parametrize("number", [
    "325", "325.0", "3.25e2", "3.25E+2", "32500e-2", "0.325e3",
    "9007199254740993", "9223372036854775807"])
def test_a_count_has_its_value_however_it_is_spelt(diff, number):
    assert change_of_gone(diff(ANSWER % GONE % number)) == -json.loads(number)


@pytest.mark.parametrize("contents", [
    "\ufeff" + PLAIN,
    PLAIN.replace("\n", "\r\n"),
    PLAIN.replace("Gone", "\\u0047one"),
    json.dumps(json.loads(PLAIN), indent="\t", sort_keys=True),
    f"[New LWP 7]\n30\t{{\n(gdb) {PLAIN}(gdb) quit\n[Inferior 1 detached]\n",
], ids=["mark", "crlf", "escape", "indented", "session"])
def test_the_form_of_the_file_makes_no_difference(diff, contents):
    assert change_of_gone(diff(contents)) == -325


def test_the_whole_output_of_batch_gdb_is_accepted(system_gdb, target_of, diff):
    printed = subprocess.check_output(
        system_gdb.command_line(
            target_of("gcore", "objects-O0"),
            [f"source {LOADER}", "st_instances --json", "info threads"]),
        env=system_gdb.env, stderr=subprocess.STDOUT, timeout=TIMEOUT)
    assert not printed.startswith(b"{") and not printed.endswith(b"}\n")
    assert json.loads(diff(printed))["classes"] == []


@pytest.mark.parametrize("contents, cause", [
    (ANSWER % GONE % '"3"', '"count" must be a number, without quotes'),
    (ANSWER % GONE % "true", '"count" must be a number'),
    (ANSWER % GONE % "null", 'Gone has no "count"'),
    (ANSWER % GONE % "1.234", 'row 1 of "classes": "count" must be a whole'),
    (ANSWER % GONE % "-3", "not negative"),
    (ANSWER % GONE % "1e17", "too large to be exact"),
    (ANSWER % GONE % (1 << 64), "too big"),
    ("[New LWP 7]\n" + ANSWER % GONE % "1,234", "line 3: invalid JSON"),
    (ANSWER % GONE % '1, "count": 2', "duplicate"),
    (ANSWER % f"{GONE % 1}, {GONE % 2}", "Gone has two rows"),
    (PLAIN.replace("Gone", "Gone "), "has space around it"),
    (PLAIN + PLAIN, "line 3: there is more after the first JSON object"),
    (PLAIN.strip() + PLAIN, "there is more after"),
    (PLAIN[:-10], "invalid JSON"),
    (PLAIN.encode("utf-16"), "save the file as UTF-8"),
    ("count  bytes  class\n", "no line begins a JSON object"),
    ('{"schema": 0.2e1, "classes": []}', "from a later stplugin"),
    ('{"limited": "true", "classes": []}', "must be true or false"),
    ('{"limited": true, "classes": []}', "only some of the classes"),
], ids=lambda value: value[:12] if isinstance(value, str) else None)
def test_what_could_be_misread_is_refused(diff, contents, cause):
    assert cause in diff(contents, status=2)


def test_an_object_needs_its_address(diff):
    assert '"address" must be a string' in diff(
        '{"instances": [{"class": "Duplex", "address": 9.4e13}]}', "Duplex",
        status=2)
