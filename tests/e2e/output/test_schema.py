"""Today's JSON answers against those that earlier releases gave."""

import json
import re

import pytest

from commands import COMMANDS
from paths import SOURCE
from targets import Process

SAMPLES = {scene: answers
           for path in sorted(SOURCE.glob("tests/samples/answers-1*.json"))
           for scene, answers in json.loads(path.read_text()).items()}

# The samples never change, so they still have earlier names of the fixtures.
FIXTURES_NOW = {"ward deadlock": "faults deadlock", "ward hog": "faults hog",
                "ward slow": "faults slow_peer", "server": "srs"}

# Their keys are the names of events or of fields.
OPEN_ENDED = {"counts", "fields", "unattributed", "filtered_out"}


def shape(value, path=()):
    """Each key's path, alone and with every type that it has but null."""
    found = {path}
    if isinstance(value, dict) and not OPEN_ENDED & set(path):
        for key, member in value.items():
            found |= shape(member, (*path, key))
    elif isinstance(value, list):
        for member in value:
            found |= shape(member, (*path, "[]"))
    if value is not None:
        found.add((*path, float if type(value) is int else type(value)))
    return found


def is_typed(path):
    return path and isinstance(path[-1], type)


def undocumented(paths):
    """The keys in PATHS that docs/json.md does not have."""
    spans = re.findall("`([^`\n]+)`", (SOURCE / "docs/json.md").read_text())
    documented = {key for span in spans for key in span.split(".")}
    return {path[-1] for path in paths
            if path and not is_typed(path) and "offsets" not in path[:-1]
            and path[-1] not in documented | {"[]"}
            and not path[-1].endswith("_before_limit")}


def test_every_command_has_a_sample():
    assert set(COMMANDS) == {command.split()[0] for scene in SAMPLES.values()
                             for command in scene}


@pytest.mark.parametrize("scene", SAMPLES)
def test_no_key_is_lost_or_changes_its_type(system_gdb, tmp_path, scene):
    build, *arguments = FIXTURES_NOW.get(scene, scene).split()
    with Process(build, tmp_path, *arguments, spins=True) as process:
        outputs = system_gdb.run(process.live(), *(
            f"{command} ".replace(" ", " --json ", 1).replace(
                "PID", str(process.pid)) for command in SAMPLES[scene]),
            cwd=tmp_path)
    for (command, stored), output in zip(SAMPLES[scene].items(), outputs):
        if command.startswith("st_attach"):  # GDB shows the first stop
            output = output[output.index('{"schema"'):]
        old, new = shape(stored), shape(json.loads(output))
        assert undocumented(new) == set(), command
        typed = {path[:-1] for path in new if is_typed(path)}
        # What is null or empty today may depend on the machine.
        assert not [
            path for path in old - new
            if path[:-1] in typed and path[-1] != "[]"], command


@pytest.mark.parametrize("command, key", [
    ("st_instances", "classes"),
    ("st_instances SrsConnection --limit -1", "instances")])
def test_a_stored_answer_serves_for_diff(system_gdb, target_of, tmp_path,
                                         command, key):
    stored = SAMPLES["server"][command]
    if key == "classes":
        stored = {**stored, key: [row for row in stored[key]
                                  if row["class"] != "Receiver"]}
    (tmp_path / "old.json").write_text(json.dumps(stored))
    target = target_of("live", "srs")
    answer, = system_gdb.json(target, f"{command} --diff {tmp_path}/old.json")
    assert sorted(row["class"] for row in answer[key]) == (
        ["Receiver"] if key == "classes" else ["SrsHttpConn", "SrsRtmpConn"])
